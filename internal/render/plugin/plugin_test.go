package plugin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func view() *tree.View {
	return tree.NewView(tree.FromMap(map[string]string{"web/Chart.yaml": "", "web/prod.yaml": "", "web/live/kustomization.yaml": ""}), nil)
}

var variables = map[string]string{"ARGOCD_APP_NAME": "shop", "ARGOCD_ENV_ARGS": "-f prod.yaml --set a=b", "ARGOCD_ENV_VALUES": "size: 2"}

func TestRead(t *testing.T) {
	for script, want := range map[string]string{
		"kustomize build --enable-helm":                                                                 "kustomize build in web",
		"set -e; cd live && kubectl kustomize . 2>/dev/null | envsubst":                                 "kustomize build, then envsubst in web/live",
		"helm dep build >&2; helm template $ARGOCD_APP_NAME $ARGOCD_ENV_ARGS .":                         `helm template as shop [/web/prod.yaml] [a=b] ""`,
		`helm template -f <(echo "$ARGOCD_ENV_VALUES") .`:                                               `helm template as release-name [] [] "---\nsize: 2\n"`,
		`echo "$ARGOCD_ENV_VALUES" | helm template x . -f -`:                                            `helm template as x [] [] "---\nsize: 2\n"`,
		`if [ -f prod.yaml ]; then F="-f prod.yaml"; fi; helm template x . $F`:                          `helm template as x [/web/prod.yaml] [] ""`,
		`[[ -n $ARGOCD_ENV_NONE ]] && exit 1; helm template x . >live/all.yaml && kustomize build live`: `helm template, then kustomize build in web/live as x [] [] ""`,
		"argocd-vault-plugin generate -s vault ./":                                                      "the plain files, then argocd-vault-plugin",
		"cat live/*.yaml live/a.yml | envsubst":                                                         "the plain files, then envsubst",
		"cat prod.yaml live/*.yaml":                                                                     errTooComplex.Error(),
		"argocd-vault-plugin generate prod.yaml":                                                        "the plain files, then argocd-vault-plugin",
		"argocd-vault-plugin generate gone.yaml":                                                        "it gives argocd-vault-plugin something other than a directory",
		"python3 generate.py":                                                                           "it runs python3",
		"kustomize build | argocd-secret-replacer sops -f a.yaml":                                       "kustomize build, then argocd-secret-replacer in web",
		"helm template x . -n $ARGOCD_ENV_NONE --include-crds":                                          "it gives helm a flag whose value is not known",
		"kustomize build | sed s/a/b/":                                                                  "it pipes its output through sed",
		"helm template x . --post-renderer ./run":                                                       "it gives helm a flag that is not modelled",
		"kustomize build $OVERLAY":                                                                      "it gives kustomize something other than a directory",
		"kustomize build ../..":                                                                         "it gives kustomize something other than a directory",
		"helm template x . $(cat args)":                                                                 errTooComplex.Error(),
		"echo {1..999999999}":                                                                           errTooComplex.Error(),
		"for d in *; do kustomize build $d; done":                                                       errTooComplex.Error(),
		"kustomize build; kustomize build live":                                                         "its command prints 2 renders",
		"kustomize build 'live":                                                                         "its command is no valid shell script",
	} {
		recipe, err := Read(Definition{Generate: script}, view(), "web", variables)
		got := recipe.String()
		if recipe.Kustomize != "" {
			got += " in " + recipe.Kustomize
		}
		if h := recipe.Helm; h != nil {
			got += fmt.Sprintf(" as %s %v %v %q", h.Release, h.ValueFiles, h.Set, h.Values)
		}
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", script, got, err, want)
		}
	}
}

func TestDefinitions(t *testing.T) {
	const generate = `generate: {command: [sh, -c], args: ["kustomize build"]}`
	for _, text := range []string{
		"{kind: ConfigManagementPlugin, metadata: {name: own}, spec: {" + generate + "}}",
		"kind: ConfigMap\ndata:\n  plugin.yaml: |\n    {kind: ConfigManagementPlugin, metadata: {name: own}, spec: {" + generate + "}}",
		"kind: ArgoCD\nspec:\n  configManagementPlugins: |\n    - {name: own, " + generate + "}",
		"argo-cd: {configs: {cmp: {plugins: {own: {generate: {command: [kustomize], args: [build]}}}}}}",
	} {
		if found := Definitions("a.yaml", source.Parse([]byte(text))); len(found) != 1 || found[0].Name != "own" || found[0].Generate != "kustomize build" {
			t.Errorf("%s\ngives %+v", text, found)
		}
	}
}

func TestDiscovers(t *testing.T) {
	for d, want := range map[Definition]repograph.Answer{
		{Discover: "./Chart.yaml"}: repograph.Yes, {Discover: "kustomization.yaml"}: repograph.No, {Discover: "**/kustom*.yaml"}: repograph.Yes,
		{DiscoverScript: "find . -name kustomization.yaml"}: repograph.Yes, {DiscoverScript: "find . -maxdepth 1 -name kustomization.yaml"}: repograph.No,
		{DiscoverScript: "find . -name '*.yaml' | xargs grep vault"}: repograph.Open, {}: repograph.No,
		{DiscoverScript: "[[ ! -z $ARGOCD_ENV_VALUES ]] && find . -name Chart.yaml"}: repograph.Yes,
		{DiscoverScript: "[[ ! -z $ARGOCD_ENV_NONE ]] && find . -name Chart.yaml"}:   repograph.No,
		{DiscoverScript: "if [ -f Chart.yaml ]; then echo yes; fi"}:                  repograph.Yes,
		{DiscoverScript: "find . -name Chart.yaml >/dev/null"}:                       repograph.No,
	} {
		if d.Discovers(view(), "web", variables) != want {
			t.Errorf("%+v: want %v", d, want)
		}
	}
}

func TestFilter(t *testing.T) {
	m, _ := manifest.New(manifest.Fields{"data": manifest.Fields{"a": "$ARGOCD_APP_NAME.$DOMAIN", "b": "<path:kv/web#token>", "c": "<html>"}})
	got := Recipe{Filters: []string{"envsubst", "argocd-vault-plugin"}}.Filter(m, variables)
	if want := `{"data":{"a":"shop.${DOMAIN}","b":"${path:kv/web#token}","c":"\u003chtml\u003e"}}`; unknown.Display(string(got.JSON)) != want {
		t.Errorf("got %s", got.JSON)
	}
}

func TestAReplacerLeavesPlaceholders(t *testing.T) {
	m, _ := manifest.New(manifest.Fields{"data": manifest.Fields{"a": "shop.<secret:domain>", "b": "<html>"}})
	got := Recipe{Filters: []string{"argocd-secret-replacer"}}.Filter(m, variables)
	if want := `{"data":{"a":"shop.${secret:domain}","b":"\u003chtml\u003e"}}`; unknown.Display(string(got.JSON)) != want {
		t.Errorf("got %s", got.JSON)
	}
}
