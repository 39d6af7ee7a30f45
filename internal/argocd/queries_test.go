package argocd

import (
	"fmt"
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestFinalizerSpellings(t *testing.T) {
	for name, want := range map[string][]string{
		cascadeFinalizer + "/background":           {""},
		cascadeFinalizer + "/Background":           {cascadeFinalizer + "/background"},
		"argocd.argoproj.io/resources-finalizer":   {cascadeFinalizer + "/foreground"},
		"resources-finalizer.argoproj.io":          {cascadeFinalizer},
		"resuorces-finalizer.argocd.argoproj.io":   {cascadeFinalizer},
		"post-delete-finalizer.argocd.argoproj.io": nil,
		"example.org/resources":                    nil,
	} {
		var got []string
		for _, f := range finalizersOf(graphOf(files{"a.yaml": app("a, finalizers: ["+name+"]", "path: x")}).Owners[0].Object) {
			got = append(got, f.Right)
		}
		t.Run(name, func(t *testing.T) { expect(t, got, want...) })
	}
}

func TestWhatADeletionTakes(t *testing.T) {
	claim := func(name string) string { return object("v1", "PersistentVolumeClaim", name) }
	graph := graphOf(files{
		"root.yaml":   app("root, "+finalized, "path: apps"),
		"apps/a.yaml": app("a, "+finalized, "path: a") + app("b", "path: b") + app("argo, "+finalized, `repoURL: "https://example.org", chart: argo-cd`),
		"a/a.yaml":    claim("a"), "b/b.yaml": claim("b"),
	})
	var lost []string
	for _, fate := range newLoader().Deletions(graph)(ownerNamed(t, graph, "root").Object) {
		lost = append(lost, fmt.Sprint(fate.Object.ID, " ", fate.Controller))
	}
	expect(t, lost, "Application/argocd/root false", "Application/argocd/a false", "Application/argocd/b false", "Application/argocd/argo true", "PersistentVolumeClaim/ns/a false")
}

func TestCompletePaths(t *testing.T) {
	repository := files{
		"web/shop/kustomization.yaml": "resources: [../../base]", "base/kustomization.yaml": "resources: [sub/a.yaml]", "base/sub/a.yaml": configMap("a"),
	}
	watching := func(value string) string { return annotated("shop", generatePaths, value) }
	for written, want := range map[string]string{
		".":                ".;/base",
		"/base/*; .":       "/base/*;.;/base",
		"web/shop":         "/web/shop;/base",
		"../../base":       "../../base;.",
		".,/base":          ".,/base;.;/base",
		"{{ path }}":       "/{{ path }};/base",
		"/{{ path }}/*.md": "/{{ path }}/*.md;.;/base",
	} {
		t.Run(written, func(t *testing.T) {
			owner := func(value string) *repograph.Owner {
				set := appSet("{git: "+from("directories: [{path: web/*}]")+"}", watching(value), `path: "{{path}}"`)
				return ownerNamed(t, graphOf(repository.with(files{"set.yaml": set})), "shop")
			}
			expect(t, lines(completePaths([]*repograph.Owner{owner(written)})), want)
			expect(t, unwatched(owner(want)))
		})
	}
}

func helps(mistakes []repograph.Mistake) []string {
	var got []string
	for _, mistake := range mistakes {
		got = append(got, mistake.Help)
	}
	return got
}

func applied(t *testing.T, manifest string) *repograph.Object {
	t.Helper()
	return ownerNamed(t, graphOf(rooted(files{"apps/a.yaml": manifest})), "root").Objects[0]
}

func TestMisspellings(t *testing.T) {
	for _, test := range []struct {
		key, value string
		want       []string
	}{
		{hookAnnotation, "PreSync, PostDelete", nil},
		{hookAnnotation, "pre-install", lines("write `PreSync`")},
		{hookAnnotation, "Before", lines("write one of PreSync...")},
		{deletePolicyAnnotation, "before-hook-creation", lines("write `BeforeHookCreation`")},
		{syncOptionsAnnotation, "Prune=true, SomethingNew=true", nil},
		{syncOptionsAnnotation, "prune=false,Delete=no", lines("write `Prune=false`", "write `Delete=false`")},
		{syncOptionsAnnotation, "Prune: false", lines("write `Prune=false`")},
		{syncOptionsAnnotation, "Force=true;Replace=true", lines("write `Force=true,Replace=true`")},
		{waveAnnotation, "-3", nil},
		{waveAnnotation, "1.5", lines("write a whole number...")},
		{annotationPrefix + "sync-option", "Prune=false", lines(write(syncOptionsAnnotation))},
		{"argocd.argoproj.com/hook", "Sync", lines(write(hookAnnotation))},
		{annotationPrefix + "link", "x", nil},
	} {
		t.Run(test.key+" "+test.value, func(t *testing.T) {
			expect(t, helps(misspellings(applied(t, configMap(annotated("a", test.key, test.value))))), test.want...)
		})
	}
	expect(t, helps(misspellings(applied(t, app("a", "path: x", "syncPolicy: {syncOptions: [CreateNamespaces=true]}")))), "write `CreateNamespace=true`")
}

func TestIneffectiveGuards(t *testing.T) {
	const preserve, noElements = "syncPolicy: {preserveResourcesOnDeletion: true}", "{list: {elements: []}}"
	for name, test := range map[string]struct {
		manifest string
		want     []string
	}{
		"preserve on the set":    {appSet(noElements, "a", "path: x", preserve), nil},
		"beside a finalizer":     {appSet(noElements, "a, "+finalized, "path: x", preserve), lines("remove the finalizer from the template")},
		"outside syncPolicy":     {appSet(noElements, "a", "path: x", "preserveResourcesOnDeletion: true"), lines("move it to `spec.syncPolicy`...")},
		"on an Application":      {app("a", "path: x", preserve), lines("to keep its objects...")},
		"a label":                {configMap("a, labels: {helm.sh/resource-policy: keep}"), lines("give the object itself the annotation `helm.sh/resource-policy: keep`")},
		"Flux's guard":           {configMap(annotated("a", "kustomize.toolkit.fluxcd.io/prune", "disabled")), lines("give the object itself " + theAnnotation(pruneGuard))},
		"both controllers' ones": {configMap("a, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, " + pruneGuard.String() + "}"), nil},
		"on the pods":            {object("apps/v1", "StatefulSet", "a", "spec: {template: {metadata: {annotations: {"+pruneGuard.String()+"}}}}"), lines("give the object itself...")},
	} {
		t.Run(name, func(t *testing.T) { expect(t, helps(ineffectiveGuards(applied(t, test.manifest))), test.want...) })
	}
}

func TestViolations(t *testing.T) {
	const anywhere = `sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], `
	for _, test := range []struct {
		name, project, destination, content string
		want                                []string
	}{
		{"a glob of repositories", anywhere + `sourceRepos: ["https://git.example.com/ACME/*"]`, "", "", nil},
		{"* stops at a slash there", anywhere + `sourceRepos: ["https://git.example.com/*"]`, "", "", lines("repository " + ownURL)},
		{"the ssh spelling", anywhere + `sourceRepos: ["git@git.example.com:acme/cluster.git"]`, "", "", lines("repository ...")},
		{"a denied repository", anywhere + `sourceRepos: ["*", "!https://**"]`, "", "", lines("repository ...")},
		{"a denied namespace", anywhere + `destinations: [{server: "*", namespace: "*"}, {server: "*", namespace: "!ns"}]`, "", "", lines(`namespace "ns" of cluster in-cluster`)},
		{"another cluster", anywhere + `destinations: [{name: in-cluster, namespace: "*"}]`, "destination: {name: edge}", "", lines(`namespace "" of cluster edge`)},
		{"a cluster whose address is not in git", anywhere + `destinations: [{server: "https://edge", namespace: "*"}]`, "destination: {name: edge}", "", nil},
		{"an object's own namespace", anywhere + `destinations: [{server: "*", namespace: ns}]`, "", configMap("a, namespace: other"), lines(`namespace "other"`)},
		{"a cluster-scoped kind", anywhere, "", object("v1", "Namespace", "a") + object("v1", "Namespace", "b"), lines("kind Namespace")},
		{"one that is listed", anywhere + `clusterResourceWhitelist: [{group: "*", kind: "*"}]`, "", object("v1", "Namespace", "a"), nil},
		{"a denied kind", anywhere + `namespaceResourceBlacklist: [{group: "", kind: ConfigMap}]`, "", configMap("a"), lines("kind ConfigMap")},
		{"a kind of unknown scope", anywhere, "", object("example.org/v1", "ClusterThing", "a"), nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			graph := graphOf(rooted(files{
				"apps/a.yaml": object("argoproj.io/v1alpha1", "AppProject", "p", fmt.Sprintf("spec: {%s}", test.project)) + app("shop", "path: web", "project: p", test.destination),
				"web/a.yaml":  test.content + "\n",
			}))
			var got []string
			for _, violation := range newProjects(graph).violations(ownerNamed(t, graph, "shop")) {
				got = append(got, violation.What)
			}
			expect(t, got, test.want...)
		})
	}
}
