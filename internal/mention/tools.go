package mention

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// The kinds that commands are searched for.
var (
	kustomization = repograph.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	application   = repograph.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ownerKinds    = []repograph.GroupKind{kustomization, repograph.HelmRelease, application}
)

const instanceLabel = "app.kubernetes.io/instance"

var (
	resourceNames = map[string]repograph.GroupKind{
		"ks": kustomization, "kustomization": kustomization, "kustomizations": kustomization,
		"hr": repograph.HelmRelease, "helmrelease": repograph.HelmRelease, "helmreleases": repograph.HelmRelease,
		"app": application, "apps": application, "application": application, "applications": application,
	}
	// ownerLabels hold the name of the owner that applied an object.
	ownerLabels = map[string]repograph.GroupKind{
		instanceLabel: application, "argocd.argoproj.io/instance": application,
		"kustomize.toolkit.fluxcd.io/name": kustomization, "helm.toolkit.fluxcd.io/name": repograph.HelmRelease,
	}
	// valueFlags are the flags of flux, kubectl and argocd whose value may be the next argument.
	valueFlags = set(`-n --namespace --context --kubeconfig --cluster --user --server -s --token --as --as-group
		--request-timeout --timeout --cache-dir -v -o --output -l --selector --field-selector -f --filename -k --kustomize
		--for -p --patch --patch-file --type --template --sort-by --field-manager --subresource --grace-period -L -c
		--container --path --kustomization-file --ignore-paths --local-sources --source --interval --depends-on --kind --name
		--target-namespace --status-selector --label-selector --chart --values --level --since --tail
		-N --app-namespace --project --revision --resource --local --label --strategy --sync-policy --sync-option
		--auth-token --grpc-web-root-path --port-forward-namespace --kube-context --argocd-context --config --header -H
		--repo --dest-server --dest-namespace --dest-name --helm-set --kustomize-image --retry-limit --propagation-policy
		--resource-name --group`)
	fluxVerbs    = set("reconcile suspend resume get delete export tree trace debug diff build " + anyText)
	kubectlVerbs = set("get describe wait annotate label patch delete edit " + anyText)
	// argocdVerbs act on a live Application. Those that are true take several.
	argocdVerbs = map[string]bool{
		"sync": true, "wait": true, "delete": true, "get": false, "diff": false, "set": false, "unset": false,
		"history": false, "rollback": false, "manifests": false, "resources": false, "logs": false, "patch": false,
		"edit": false, "terminate-op": false, "patch-resource": false, "delete-resource": false, "get-resource": false,
		"add-source": false, "remove-source": false, "confirm-deletion": false, anyText: false,
	}
)

// arguments is a command line, with its flags set apart.
type arguments struct {
	words []text
	flags map[string]text
}

func parseArguments(args []text) arguments {
	a := arguments{flags: map[string]text{}}
	for i := 0; i < len(args) && args[i].s != "--"; i++ {
		flag, operand, inline := args[i].cut("=")
		switch {
		case !strings.HasPrefix(flag.s, "-"):
			a.words = append(a.words, args[i])
		case len(flag.s) > 2 && flag.s[1] != '-' && valueFlags[flag.s[:2]]:
			a.flags[flag.s[:2]] = args[i].from(2)
		case !inline && valueFlags[flag.s] && i+1 < len(args):
			i++
			a.flags[flag.s] = args[i]
		default:
			a.flags[flag.s] = operand
		}
	}
	// A variable before the verb holds flags, unless it is the verb.
	for len(a.words) > 1 && a.words[0].s == anyText && resourceKind(a.words[1].s) == (repograph.GroupKind{}) {
		a.words, a.flags["-A"] = a.words[1:], text{}
	}
	return a
}

// word returns the nth word, or "".
func (a arguments) word(n int) string {
	if n < len(a.words) {
		return a.words[n].s
	}
	return ""
}

func (a arguments) flag(names ...string) (text, bool) {
	for _, name := range names {
		if operand, ok := a.flags[name]; ok {
			return operand, true
		}
	}
	return text{}, false
}

func (a arguments) has(names ...string) bool {
	_, ok := a.flag(names...)
	return ok
}

// namespace returns the one namespace that a command acts in, or "" if that is not known.
func (a arguments) namespace(fallback string, flags ...string) string {
	namespace, given := a.flag(flags...)
	switch {
	case given && namespace.known():
		return namespace.s
	case given || a.has("-A", "--all-namespaces"):
		return ""
	case len(a.words) > 2 && a.words[len(a.words)-1].s == anyText:
		return "" // it may hold flags
	}
	return fallback
}

// resourceKind reads a kind as kubectl does: in any case, plural or short, with a version and a group, or before a slash.
func resourceKind(resource string) repograph.GroupKind {
	resource, _, _ = strings.Cut(strings.ToLower(resource), "/")
	name, group, _ := strings.Cut(resource, ".")
	if version, rest, _ := strings.Cut(group, "."); strings.IndexAny(version, "123456789") == 1 && version[0] == 'v' {
		group = rest
	}
	if kind := resourceNames[name]; strings.HasPrefix(kind.Group, group) {
		return kind
	}
	return repograph.GroupKind{}
}

func (sh *shell) useNames(kind repograph.GroupKind, namespace string, n need, names ...text) {
	for _, name := range names {
		sh.useName(nameUse{kind: kind, namespace: namespace, name: name, need: n})
		if sh.inSentence {
			return
		}
	}
}

func (sh *shell) useName(use nameUse) {
	if !slices.Contains(ownerKinds, use.kind) || use.name.s == "" {
		return
	}
	sh.operands[use.name.at[len(use.name.at)-1]]--
	use.runs, use.command = sh.runs, sh.at
	if use.need <= retired && slices.Contains(sh.present, use.name.s) {
		use.need = probed // the command does not run without it
	}
	sh.addName(use)
}

func (sh *shell) needOf(verb string) need {
	switch {
	case verb == "delete" && sh.tolerant:
		return absent
	case verb == "get" && sh.condition.isTested && !sh.condition.stopsOnFailure:
		return probed
	case verb == "delete" || verb == "get" && sh.condition.isTested:
		return retired
	}
	return needed
}

func (sh *shell) flux(args []text) {
	a := parseArguments(args)
	namespace := "flux-system"
	if len(sh.vars["FLUX_SYSTEM_NAMESPACE"]) > 0 {
		namespace = ""
	}
	namespace = a.namespace(namespace, "-n", "--namespace")
	verb, kind := a.word(0), resourceKind(a.word(1))
	switch {
	case verb == "logs":
		sh.useNames(resourceKind(a.flags["--kind"].s), namespace, needed, a.flags["--name"])
	case verb == "events":
		resource, name, _ := a.flags["--for"].cut("/")
		sh.useNames(resourceKind(resource.s), namespace, needed, name)
	case len(a.words) < 3 || kind == application:
	case verb == "create":
		sh.useNames(kind, namespace, created, a.words[2])
	case verb == "build" && a.has("--dry-run"):
		// It takes the Kustomization from a file, and never asks the cluster.
	case fluxVerbs[verb] && !a.has("--kustomization-file"):
		sh.useNames(kind, namespace, sh.needOf(verb), a.words[2:]...)
	}
}

func (sh *shell) kubectl(args []text) {
	a := parseArguments(args)
	n, namespace := sh.needOf(a.word(0)), a.namespace("", "-n", "--namespace")
	if a.has("--ignore-not-found") || a.flags["--for"].s == "delete" {
		n = absent
	}
	sh.selector(a)
	if !kubectlVerbs[a.word(0)] || len(a.words) < 2 {
		return
	}
	if !strings.Contains(a.word(1), "/") {
		for resource := range strings.SplitSeq(a.word(1), ",") {
			sh.useNames(resourceKind(resource), namespace, n, a.words[2:]...)
		}
		return
	}
	for _, word := range a.words[1:] {
		resource, name, _ := word.cut("/")
		sh.useNames(resourceKind(resource.s), namespace, n, name)
	}
}

func (sh *shell) argocd(args []text) {
	a := parseArguments(args)
	if a.word(0) != "app" {
		return
	}
	sh.selector(a)
	if a.word(1) == "actions" && len(a.words) > 2 {
		a.words = slices.Concat(a.words[:1], []text{made("get")}, a.words[3:])
	}
	several, acts := argocdVerbs[a.word(1)]
	n := sh.needOf(a.word(1))
	if a.word(1) == "create" {
		n, acts = created, true
		sh.useNames(application, "", created, a.flags["--name"])
	} else if a.has("--delete") {
		n = absent
	}
	for i := 2; acts && i < len(a.words) && (several || i == 2); i++ {
		if namespace, name, qualified := a.words[i].cut("/"); qualified && namespace.known() {
			sh.useNames(application, namespace.s, n, name)
		} else {
			sh.useNames(application, a.namespace("", "-N", "--app-namespace"), n, a.words[i])
		}
	}
}

// selector records the owners whose objects a command selects by label.
func (sh *shell) selector(a arguments) {
	selector, _ := a.flag("-l", "--selector")
	n := needed
	if slices.Contains([]string{a.word(0), a.word(1)}, "delete") {
		n = retired
	}
	for _, term := range selector.split(",") {
		key, name, _ := term.cut("=")
		sh.useName(nameUse{kind: ownerLabels[key.s], name: name.trimLeft("="), need: n, label: key.s})
	}
}
