package mention

import (
	"path"
	"regexp"
	"strings"
)

var (
	makeVariable    = regexp.MustCompile(`^(?:(?:export|override)\s+)*([A-Za-z_][\w.-]*)\s*([:?+!]*)=\s*`)
	makeReference   = regexp.MustCompile(`^\w[\w.-]*$`)
	makeConditional = set("ifeq ifneq ifdef ifndef")
)

// makefile reads every variable first, as make does, and then follows each recipe line in a shell of its own.
func (s *scanner) makefile() {
	dir := dirOf(s.file.path)
	if path.Ext(s.file.path) == ".mk" {
		dir = made(".")
	}
	sh := s.newShell(dir)
	sh.setAll(variables{"CURDIR": scalar(dir), "MAKE": scalar(made("make"))})
	s.lineComments(s.file.text())
	oneShell := strings.Contains(s.file.content, ".ONESHELL")
	for _, recipe := range sh.makeRules(s.file) {
		if oneShell {
			recipe = []text{join(recipe, "\n")}
		}
		for _, line := range recipe {
			sh.subshell(func() { sh.run(line) })
		}
	}
}

// makeRules sets a makefile's variables and gives its recipes.
func (sh *shell) makeRules(file source) [][]text {
	var recipes [][]text
	var macro []text
	conditionals := 0
	sh.active[file.path] = true
	for _, line := range logicalLines(file.text()) {
		directive, rest, _ := line.trimLeft(blanks).cut(" ")
		code, _, _ := line.cut("#")
		code = code.trim(blanks)
		switch {
		case directive.s == "define":
			name, _, _ := rest.cut(" ")
			macro = []text{made(variableName(name.s) + "() { :")}
		case directive.s == "endef":
			sh.run(join(append(macro, made("}")), "\n"))
			macro = nil
		case macro != nil:
			macro = append(macro, recipeLine(makeToShell(line, 0)))
		case strings.HasPrefix(line.s, "\t") && len(recipes) > 0:
			recipes[len(recipes)-1] = append(recipes[len(recipes)-1], recipeLine(makeToShell(line, 0)))
		case makeConditional[directive.s]:
			conditionals++
		case directive.s == "endif":
			conditionals--
		case directive.s == "include":
			sh.makeInclude(rest)
		case makeVariable.MatchString(code.s):
			sh.makeAssign(code, conditionals > 0)
		case strings.Contains(code.s, ":"):
			recipes = append(recipes, nil)
			targets, prerequisites, _ := code.cut(":")
			for _, v := range sh.evaluate(makeToShell(targets, 0)) {
				for _, target := range v.items[0].fields(blanks) {
					sh.usePath(target, created)
				}
			}
			sh.evaluate(makeToShell(prerequisites, 0))
		}
	}
	return recipes
}

// recipeLine drops the marks that make and just allow before a command. A dash ignores its failure.
func recipeLine(line text) text {
	command := line.trimLeft("@+-" + blanks)
	if strings.Contains(line.s[:len(line.s)-len(command.s)], "-") {
		return concat(command, made(" || true"))
	}
	return command
}

func (sh *shell) makeInclude(names text) {
	names, _, _ = names.cut("#")
	for _, v := range sh.evaluate(makeToShell(names, 0)) {
		for _, name := range v.items[0].fields(blanks) {
			sh.usePath(name, needed)
			if file, found := sh.locate(within(sh.dir(), name).s); found && !sh.active[file.path] {
				sh.makeRules(file)
			}
		}
	}
}

func (sh *shell) makeAssign(line text, conditional bool) {
	groups := makeVariable.FindStringSubmatch(line.s)
	name, t := variableName(groups[1]), makeToShell(line.from(len(groups[0])), 0)
	switch groups[2] {
	case "?":
		t = concat(made("${"+name+":-"), t, made("}"))
	case "+":
		t = concat(made("${"+name+"} "), t)
	case "!":
		t = concat(made("$("), t, made(")"))
	}
	values := sh.evaluate(t)
	if conditional {
		values = union(sh.vars[name], values...)
	}
	sh.set(name, values)
}

// makeToShell rewrites make's references as the shell's.
func makeToShell(t text, depth int) text {
	var parts []text
	for {
		before, after, found := t.cut("$")
		parts = append(parts, before)
		if !found || after.s == "" {
			return concat(parts...)
		}
		part, end := made(anyText), 0
		switch after.s[0] {
		case '$':
			part = after.slice(0, 1)
		case '1', '2', '3', '4', '5', '6', '7', '8', '9':
			part = made("${" + after.s[:1] + "}")
		case '(', '{':
			if end = closing(after.s); end < 0 || depth > maxAlternatives {
				return concat(append(parts, part)...)
			}
			part = makeReferenceToShell(after.slice(1, end), depth+1)
		}
		parts, t = append(parts, part), after.from(end+1)
	}
}

func makeReferenceToShell(inner text, depth int) text {
	function, operand, _ := inner.cut(" ")
	switch {
	case makeReference.MatchString(inner.s):
		return made("${" + variableName(inner.s) + "}")
	case function.s == "shell":
		return concat(made("$("), makeToShell(operand, depth), made(")"))
	case function.s == "call":
		// A macro is followed as a shell function.
		name, arguments, _ := makeToShell(operand, depth).cut(",")
		return concat(made(variableName(name.s)+` "`), join(arguments.split(","), `" "`), made(`"`))
	}
	return made(anyText)
}

// closing finds the bracket that closes the one that s starts with, or gives -1.
func closing(s string) int {
	open := 0
	for i := range len(s) {
		switch s[i] {
		case '(', '{':
			open++
		case ')', '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}
