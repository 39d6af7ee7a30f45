package mention

import (
	"fmt"
	"strings"
	"testing"
)

func script(name, content, want string) example {
	return example{name: name, file: "hack/run.sh", content: content, want: want}
}

func TestNamesInScripts(t *testing.T) {
	check(t, []example{
		script("renamed", "echo é; flux reconcile ks 'cache'", "1 cache! =valkey"),
		script("a name that is a namespace too", "app=cache\nflux reconcile ks $app\nkubectl get pods -n $app", "1 cache!"),
		script("built from parts", "for age in old new; do flux reconcile ks $age-db; done", "1 old-db!"),
		script("flux has a default namespace", "flux reconcile hr chart\nflux reconcile hr chart -ndb", "2 chart!"),
		script("kubectl has none", "kubectl get hr chart\nkubectl get hr chart -n web", "1 chart!"),
		script("flags in a variable", "kubectl $FLAGS get ks old-db\nflux $VERB ks old-db", "1 old-db!, 2 old-db!"),
		script("the tool in a variable", "K=${KUBECTL:-kubectl}\n$K get ks old-db", "2 old-db!"),
		script("version and group", "oc get Applications.v1alpha1.argoproj.io app\noc get applications.app.k8s.io app", "1 app!"),
		script("argocd", "argocd app sync web argocd/app\nargocd app get other/app\nargocd app actions run app restart", "1 app!, 3 app!"),
		script("argocd project", "argocd proj get app\nargocd app list --project app\nargocd app rollback web app", ""),
		script("selectors", "kubectl get all -l a=b,kustomize.toolkit.fluxcd.io/name=old-db\nkubectl get all -l app.kubernetes.io/instance!=app", "1 old-db!"),
		script("expected to be gone", "kubectl delete ks old-db --ignore-not-found\nflux delete ks old-db || true\nkubectl wait --for=delete ks/old-db", ""),
		script("built offline", "flux build ks old-db --kustomization-file ks.yaml", ""),
		script("created first", "flux create ks old-db\nflux reconcile ks old-db", ""),
		script("created from a here-document",
			"kubectl apply -f - <<EOF\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app}\nEOF\nargocd app sync app", ""),
		script("printed from a here-document", "cat <<EOF\nflux reconcile ks old-db\nEOF", ""),
		script("either branch", "if [ \"$1\" ]; then a=old-db; else a=shop; fi\nflux reconcile ks $a", "1 old-db!"),
		script("a branch that the call rules out",
			"f() { case $1 in ks) flux resume ks $2;; *) echo $2;; esac; }\ng() { if [[ $1 == ks ]]; then flux resume ks $2; fi; }\nf ns old-db\ng ns old-db\nf ks old-db\ng ks old-db",
			"5 old-db!, 6 old-db!"),
		script("locals end with the function", "a=shop\nf() { local a=old-db; }\nf\nflux resume ks $a", ""),
		script("a function that nothing calls", "f() { flux resume ks old-db; }", "1 old-db!"),
		script("pairs", "for p in old-db:x shop:cache; do flux resume ks \"${p%%:*}\"; done", "1 old-db!"),
		script("an associative array", "declare -A m=([old-db]=x\n[y]=cache)\nfor k in \"${!m[@]}\"; do flux resume ks $k; done", "1 old-db!"),
		script("arguments in an array", "args=(reconcile ks)\nargs+=(old-db)\nflux \"${args[@]}\"", "2 old-db!"),
		script("read from a string", "for p in shop:cache old-db:x; do IFS=: read -r a b <<<\"$p\"; flux resume ks $a; done", "1 old-db!"),
		script("read from a here-document", "while read -r ns a; do flux -n $ns resume hr $a; done <<EOF\nweb chart\ndb web\ndb chart\nEOF", "4 chart!"),
		script("braces", "kubectl wait ks/{shop,old-db}", "1 old-db!"),
		script("a tool from the environment", "mise exec -- $FLUX resume ks old-db", "1 old-db!"),
		script("a sentence goes on", "# Run flux resume ks shop once the cache is up.\n# flux resume ks shop old-db", "2 old-db"),
		script("read overwrites", "a=old-db\nread -r a\nflux resume ks $a", ""),
		script("nested shells", "bash -ec 'flux resume ks old-db'\ntrap 'flux resume ks old-db' EXIT\neval flux resume ks old-db", "1 old-db!, 2 old-db!, 3 old-db!"),
		script("continued", "flux resume \\\n  ks \\\n  old-db", "3 old-db!"),
		script("after a syntax error", "flux resume ks old-db\nfi\nflux resume ks old-db", "1 old-db!, 3 old-db"),
		script("recursion", "f() { g $1; flux resume ks $1; }\ng() { f $1; }\nf old-db", "3 old-db!"),
		{"a name from a sourced file", "a.sh", ". ./vars.sh\nflux resume ks $APP", "2 old-db!", contents{"vars.sh": ". ./a.sh\nAPP=old-db"}},
		{"another script", "a.sh", "./await old-db\n./await shop old-db", "1 old-db!", contents{"await": "#!/bin/sh\nflux resume ks $1"}},
		{"another language", "tool", "#!/usr/bin/env python3\nflux resume ks old-db", "", nil},
	})
}

func TestPathsInScripts(t *testing.T) {
	check(t, []example{
		script("from the script", "here=$(cd \"$(dirname \"$0\")\" && pwd)\ncat \"$here/../old/dir/one.yaml\"", "2 old/dir/one.yaml! =../new/dir/one.yaml"),
		script("a directory in a variable", "dir=${0%/*}/../old/dir\ncat $dir/one.yaml", "1 old/dir =../new/dir, 1 old/dir/one.yaml! =../new/dir"),
		script("after cd", "cd k8s/apps\nhelm install db x --values=db/values.yaml", "2 k8s/apps/db/values.yaml!"),
		script("after cd to another place", "cd \"$(mktemp -d)\"\ncat gone/a.yaml", ""),
		script("below an unknown directory", "cat $APPS/db/values.yaml\ncat $HOME/gone/a.yaml\ncat $X/values.yaml", "1 k8s/apps/db/values.yaml"),
		script("a glob", "kubectl apply -f gone/*.yaml", "1 gone!"),
		script("an unknown program", "frobnicate gone/a.yaml", "1 gone/a.yaml"),
		script("in a container", "kubectl exec web -- helm -f gone/a.yaml", ""),
		script("written first", "render > gone/a.yaml\ncat gone/a.yaml", ""),
		script("removed", "rm -rf gone\ngit rm old/dir/one.yaml", ""),
		script("demanded", "[ -f gone/a.yaml ] || exit 1\nif [[ ! -d old/dir ]]; then die no; fi", "1 gone/a.yaml!, 2 old/dir! =new/dir"),
		script("optional", "if [ -f gone/a.yaml ]; then\n  cat gone/a.yaml\nfi", "2 gone/a.yaml"),
		script("optional in a longer test", "[[ -n $A && -f gone/a.yaml ]] && cat gone/a.yaml", "1 gone/a.yaml"),
		script("tolerated", "cat gone/a.yaml || true", "1 gone/a.yaml"),
		script("a chart of a repository", "helm install x old/dir\nhelm install x ./old/dir", "1 old/dir =new/dir, 2 old/dir! =./new/dir"),
		script("a piece that other paths share", "for d in docs other; do cat $d/setup.md; done", "1 docs/setup.md!"),
		{"written by another script", "a.sh", "cat gone/a.yaml", "", contents{"b.sh": "sops -d x --output gone/a.yaml"}},
		{"ignored where the script is", "hack/a.sh", "test -d gone", "", contents{".gitignore": "**/hack/gone/\n"}},
		{"ignored by git", "a.sh", "cat gone/a.yaml", "", contents{".gitignore": "/gone/\n"}},
	})
}

func TestWorkIsBounded(t *testing.T) {
	var calls strings.Builder
	for i := range 60 {
		fmt.Fprintf(&calls, "f%d() { f%d; f%[2]d; }\n", i, i+1)
	}
	for name, content := range map[string]string{
		"calls double":       calls.String() + "f0",
		"a value doubles":    "a=x\n" + strings.Repeat("a=$a$a\n", 100),
		"an array doubles":   "a=(x)\n" + strings.Repeat("a+=(\"${a[@]}\")\n", 100),
		"loops nest":         strings.Repeat("for a in 1 2 3 4; do ", 50) + ":" + strings.Repeat("; done", 50),
		"eval repeats":       "a='eval $a; eval $a'; eval $a",
		"brackets nest":      strings.Repeat("( ", 200_000),
		"substitutions nest": strings.Repeat("$(", 200_000),
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, unchanged(contents{"a.sh": "flux resume ks old-db\n" + content}), "1 old-db!")
		})
	}
}
