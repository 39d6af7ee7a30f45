package mention

import (
	"path"
	"slices"
	"strings"
)

var (
	// readers fail when an operand names a file that is missing. The first operand of some is an
	// expression or a subcommand, which is no path that the repository ever had.
	readers = set(`cat head tail wc sort diff cmp base64 sha256sum md5sum ls stat chmod find sed awk yq jq envsubst
		sops kustomize helm helmfile kubeconform kubeval yamllint shellcheck conftest ansible-playbook minijinja-cli
		python python3 node ruby perl`)
	// searchers take a pattern first.
	searchers = set("grep egrep rg")
	copiers   = set("cp mv install rsync ln")
	creators  = set("touch mkdir tee")
	removers  = set("rm rmdir unlink")
	// flagReaders read the files that inputFlags give.
	flagReaders = set(`kubectl oc k kubecolor flux argocd helm helmfile docker podman talosctl op make just task
		kubeseal kind k3d terraform tofu`)
	inputFlags = set(`-f --filename -k --kustomize --file --values --from-file --from-env-file --patch-file --in-file
		--kustomization-file --config --config-patch --cert --local --taskfile --justfile -C -chdir -var-file`)
	outputFlags = set(`-o -O --out --output --out-file --output-file --output-dir --destination --untardir --export-file
		--sealed-secret-file -keyout -out`)
)

// usePath records an operand, as the working directory resolves it.
func (sh *shell) usePath(operand text, n need) {
	if !sh.runs {
		if n < optional {
			return // the prose around the command has it already
		}
		sh.addPath(pathUse{path: operand, need: n, prose: true})
		return
	}
	if n == needed && sh.tolerant {
		n = named
	}
	sh.eachChoice(func() { sh.addPath(pathUse{path: within(sh.dir(), operand), need: n, runs: true, command: sh.at}) })
}

// mention records the paths in a value whose use is not known.
func (sh *shell) mention(t text) {
	if sh.runs && sh.spend(len(t.s)+statementCost) && strings.ContainsAny(t.s, "/.") {
		sh.prose(t)
	}
}

// pathOperands records which of a program's arguments it reads, writes or removes.
func (sh *shell) pathOperands(program string, args []text) {
	if program == "git" && len(args) > 0 && slices.Contains([]string{"rm", "mv", "clone"}, args[0].s) {
		program, args = args[0].s, args[1:]
	}
	if i := slices.IndexFunc(args, func(arg text) bool { return arg.s == "--" }); i >= 0 && flagReaders[program] {
		args = args[:i] // the rest runs in a container
	}
	var operands []text
	for i := 0; i < len(args); i++ {
		sh.mention(args[i])
		if !strings.HasPrefix(args[i].s, "-") {
			operands = append(operands, args[i])
			continue
		}
		flag, operand, inline := args[i].cut("=")
		n := flagNeed(program, flag.s, args)
		if n == named {
			if program == "find" {
				break // the rest is an expression
			}
			continue
		}
		if !inline && i+1 < len(args) {
			i++
			operand = args[i]
		}
		if _, file, keyed := operand.cut("="); keyed {
			operand = file
		}
		sh.usePath(operand.trimLeft("@"), n)
	}
	for i, operand := range operands {
		last := i == len(operands)-1
		switch {
		case copiers[program] && last && i > 0:
			sh.usePath(operand, created)
			for _, from := range operands[:i] {
				sh.usePath(concat(operand, made("/"+path.Base(from.s))), created)
			}
		case creators[program], program == "clone" && last:
			sh.usePath(operand, created)
		case removers[program]:
			sh.usePath(operand, absent)
		case !strings.ContainsAny(operand.s, "/.") && (!last || i == 0 || program == "helm"):
			// A bare word is more likely a subcommand or a name.
		case program == "helm" && i > 0 && !isLocalChart(operand.s):
		case readers[program], copiers[program] && program != "ln", searchers[program] && i > 0:
			sh.usePath(operand, needed)
		}
	}
}

// isLocalChart tells a directory from repository/chart.
func isLocalChart(chart string) bool {
	return strings.IndexAny(chart, "./") == 0 || strings.Count(chart, "/") > 1 || strings.Contains(chart, "charts/")
}

func flagNeed(program, flag string, args []text) need {
	switch {
	case outputFlags[flag] && !searchers[program] && program != "find":
		return created
	case program == "flux" && flag == "--path" && hasWord(args, "bootstrap"):
		return created
	case program == "flux" && flag == "--path" && hasWord(args, "build", "diff", "push"):
		return needed
	case flagReaders[program] && inputFlags[flag] && !hasWord(args, "logs", "run", "exec", "rm", "rmi"):
		return needed
	case program == "tar" && (flag == "-C" || flag == "--directory"):
		return optional
	}
	return named
}
