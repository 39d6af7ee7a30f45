package mention

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// prefixes run the command that follows them. Each has its flags that take a value.
var prefixes = map[string]map[string]bool{
	"sudo": set("-u -g -h -p"), "doas": set("-u"), "env": set("-u"), "timeout": set("-s -k --signal --kill-after"),
	"nice": set("-n"), "watch": set("-n --interval"), "xargs": set("-I -n -P -L -d"), "stdbuf": set("-i -o -e"),
	"time": nil, "nohup": nil, "exec": nil, "command": nil, "builtin": nil, "microk8s": nil, "k3s": nil, "k0s": nil,
}

var (
	// launchers run the command that follows their --.
	launchers  = set("mise op aws-vault devbox doppler")
	shells     = set("sh bash zsh dash ksh")
	printers   = set("echo printf : gum logger")
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	// setting matches what may stand between a prefix and its command.
	setting = regexp.MustCompile(`^-|^[A-Za-z_]\w*=|^[\d.\x01]+[smhd]?$`)
)

func (sh *shell) callExpr(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		for _, assign := range call.Assigns {
			sh.assign(assign)
		}
		return
	}
	var commands [][]text
	sh.eachChoice(func() { commands = append(commands, sh.fields(call.Args)) })
	outer := variables{}
	for _, assign := range slices.Backward(call.Assigns) {
		outer[assign.Name.Value] = sh.vars[assign.Name.Value]
		sh.assign(assign)
	}
	if len(commands) == 1 {
		sh.command(commands[0])
	} else if len(commands) > 1 {
		branches := make([]func(), len(commands))
		for i, command := range commands {
			branches[len(commands)-1-i] = func() { sh.command(command) }
		}
		sh.either(branches...)
	}
	sh.setAll(outer)
}

func withoutPrefixes(argv []text) []text {
	for len(argv) > 0 {
		if i := slices.IndexFunc(argv, func(arg text) bool { return arg.s == "--" }); i > 0 && launchers[argv[0].s] {
			argv = argv[i+1:]
			continue
		}
		valued, isPrefix := prefixes[path.Base(argv[0].s)]
		if !isPrefix || argv[0].s == "command" && hasWord(argv[1:min(2, len(argv))], "-v", "-V") {
			break
		}
		for argv = argv[1:]; len(argv) > 0 && setting.MatchString(argv[0].s); argv = argv[1:] {
			if valued[argv[0].s] && len(argv) > 1 {
				argv = argv[1:]
			}
		}
	}
	return argv
}

func (sh *shell) command(argv []text) {
	if len(argv) > 0 && sh.functions[argv[0].s] != nil && !sh.active[argv[0].s] {
		for _, arg := range argv[1:] {
			sh.mention(arg)
		}
		sh.call(argv[0].s, []value{{items: argv[1:]}})
		return
	}
	if argv = withoutPrefixes(argv); len(argv) == 0 {
		return
	}
	program, args := path.Base(argv[0].s), argv[1:]
	if !sh.builtin(program, args) {
		sh.program(argv)
	}
	sh.output = sh.outputOf(program, args)
}

// builtin follows a command that changes the shell's own state, and reports whether it was one.
func (sh *shell) builtin(program string, args []text) bool {
	switch program {
	case "shift":
		sh.shift(args)
	case "cd", "pushd":
		sh.changeDir(args)
	case "popd":
		sh.changeDir([]text{made("-")})
	case "source", ".":
		if len(args) > 0 {
			sh.usePath(args[0], needed)
			if file, found := sh.locate(within(sh.dir(), args[0]).s); found && sh.runs {
				sh.source(file)
			}
		}
	case "eval":
		sh.run(join(args, " "))
	case "trap":
		sh.subshell(func() { sh.run(join(args[:min(1, len(args))], " ")) })
	case "set":
		if len(args) > 0 && args[0].s == "--" {
			sh.set("@", []value{{items: args[1:]}})
		}
	case "read":
		sh.read(args)
	case "readarray", "mapfile", "getopts", "unset":
		for _, name := range args {
			sh.set(name.s, scalar(made(anyText)))
		}
	case "test", "[":
		sh.test(withoutBracket(args))
	default:
		return false
	}
	return true
}

// read gives each variable its field of every line of a here-document, or an unknown value.
func (sh *shell) read(args []text) {
	names := slices.DeleteFunc(slices.Clone(args), func(arg text) bool { return arg.s == "-r" })
	separators := blanks
	if ifs := sh.vars["IFS"]; len(ifs) == 1 {
		separators = join(ifs[0].items, "").s
	}
	plain := !slices.ContainsFunc(names, func(name text) bool { return strings.HasPrefix(name.s, "-") })
	for i, name := range names {
		var values []value
		for _, line := range sh.input.fields("\n") {
			field := made(anyText)
			if fields := line.fields(separators); plain && line.known() && i < len(fields) && (i < len(names)-1 || len(fields) == len(names)) {
				field = fields[i]
			}
			// Not a union: the nth values of all the variables must come from one line.
			if len(values) < maxAlternatives && sh.spend(len(line.s)) {
				values = append(values, scalar(field)...)
			}
		}
		sh.set(name.s, append(values, scalar(made(anyText))...))
	}
}

func (sh *shell) shift(args []text) {
	n := 1
	if len(args) > 0 {
		n, _ = strconv.Atoi(args[0].s)
	}
	var shifted []value
	for _, v := range sh.vars["@"] {
		if n > 0 && (n < len(v.items) || n == len(v.items) && v.items[n-1].known()) {
			shifted = append(shifted, value{items: v.items[n:]})
		} else {
			shifted = append(shifted, scalar(made(anyText))...)
		}
	}
	sh.set("@", shifted)
}

func (sh *shell) changeDir(args []text) {
	dir := scalar(made(elsewhere))
	if n := len(args); n > 0 && args[n-1].s == "-" {
		dir = slices.Concat(sh.vars["OLDPWD"], scalar(made(anyText)))[:1]
		sh.setAll(variables{"OLDPWD": scalar(made(anyText)), "PWD": dir})
		return
	} else if n > 0 {
		sh.usePath(args[n-1], needed)
		dir = nil
		sh.eachChoice(func() { dir = union(dir, scalar(within(sh.dir(), args[n-1]))...) })
	}
	sh.setAll(variables{"OLDPWD": sh.vars["PWD"], "PWD": dir})
}

// program records what a program is given, and follows it if it is a script of the repository.
func (sh *shell) program(argv []text) {
	name, args := path.Base(argv[0].s), argv[1:]
	sh.pathOperands(name, args)
	if !printers[name] {
		for _, arg := range args {
			for _, run := range arg.runs() {
				sh.operands[run.at[len(run.at)-1]]++
			}
		}
	}
	switch {
	case name == "flux":
		sh.flux(args)
	case name == "kubectl" || name == "oc" || name == "k" || name == "kubecolor":
		sh.kubectl(args)
	case name == "argocd":
		sh.argocd(args)
	case shells[name]:
		i := slices.IndexFunc(args, func(arg text) bool { return !strings.HasPrefix(arg.s, "-") && arg.s != "pipefail" })
		if i > 0 && strings.HasSuffix(args[i-1].s, "c") {
			sh.subshell(func() {
				sh.set("@", []value{{items: args[min(i+2, len(args)):]}})
				sh.run(args[i])
			})
		} else if i >= 0 {
			sh.runScript(args[i], args[i+1:])
		}
	case strings.Contains(argv[0].s, "/") && !assignment.MatchString(argv[0].s):
		sh.runScript(argv[0], args)
	}
}

// runScript follows another script, since only its body says what its arguments are.
func (sh *shell) runScript(name text, args []text) {
	sh.usePath(name, needed)
	if !sh.runs || !slices.ContainsFunc(args, func(arg text) bool { return arg.known() && arg.s != "" && strings.IndexAny(arg.s, "-/") != 0 }) {
		return
	}
	file, found := sh.locate(within(sh.dir(), name).s)
	if !found || sh.files.open(file.path).format != shellFormat {
		return
	}
	callee := sh.newShell(text{})
	callee.active, callee.depth = sh.active, sh.depth
	callee.setAll(variables{"PWD": sh.vars["PWD"], "0": scalar(made(top + "/" + file.path)), "@": {{items: args}}})
	callee.source(file)
}
