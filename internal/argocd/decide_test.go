package argocd

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var outcomeNames = map[repograph.Outcome]string{
	repograph.Kept: "kept", repograph.Unknown: "unknown", repograph.Orphaned: "orphaned", repograph.Stuck: "stuck",
	repograph.Raced: "raced", repograph.Recreated: "recreated", repograph.Deleted: "deleted",
}

func TestFates(t *testing.T) {
	data, other := configMap("data"), configMap("other")
	dataWith := func(options string) string { return configMap(annotated("data", syncOptionsAnnotation, options)) }
	shop := files{"apps/shop.yaml": app("shop", "path: shop", autoPrune), "shop/data.yaml": data, "shop/other.yaml": other}
	cascading := shop.with(files{"apps/shop.yaml": app("shop, "+finalized, "path: shop", autoPrune)})
	withPolicy := func(policy string) files {
		return files{"apps/shop.yaml": app("shop", "path: shop", "syncPolicy: "+policy)}
	}
	moveTo := func(spec string) files {
		return files{"shop/data.yaml": "", "store/data.yaml": data, "apps/store.yaml": app("store", "path: store", spec)}
	}
	dropData, dropShop := files{"shop/data.yaml": ""}, files{"apps/shop.yaml": ""}
	byDir := func(pattern string, spec ...string) string {
		return appSet("{git: "+from("directories: [{path: '"+pattern+"'}]")+"}", `"{{path.basename}}"`, `path: "{{path}}"`, spec...)
	}
	set := files{"apps/set.yaml": byDir("old/*"), "old/shop/data.yaml": data}
	overrides := func(elements string) string {
		return appSet("{merge: {mergeKeys: [name], generators: [{clusters: {}}, {list: {elements: ["+elements+"]}}]}}", `"{{name}}"`, "path: shop")
	}
	project := func(metadata string) string { return object("argoproj.io/v1alpha1", "AppProject", metadata) }
	inProject := cascading.with(files{"apps/shop.yaml": app("shop, "+finalized, "path: shop", "project: p"), "shop/other.yaml": ""})
	dropProject := files{"apps/shop.yaml": "", "apps/p.yaml": ""}
	cleanup := object("batch/v1", "Job", annotated("cleanup", hookAnnotation, "PostDelete"), "spec: {template: {spec: {serviceAccountName: sa}}}")

	for _, test := range []struct {
		name         string
		base, change files
		want         []string
	}{
		{"prune", shop, dropData, lines("data deleted")},
		{"confirmation", shop.with(files{"shop/data.yaml": dataWith("Prune=confirm")}), dropData, lines("data stuck")},
		{"sync turned off", shop.with(withPolicy("{automated: {prune: true, enabled: false}}")), dropData, lines("data orphaned")},
		{"the Application's default", shop.with(withPolicy("{automated: {prune: true}, syncOptions: [Prune=false]}")), dropData, lines("data orphaned")},
		{"the object overrides it", shop.with(withPolicy("{automated: {prune: true}, syncOptions: [Prune=false]}")).with(files{"shop/data.yaml": dataWith("Prune=true")}),
			dropData, lines("data deleted")},
		{"prune turned off too late", shop, files{"shop/data.yaml": "", "apps/shop.yaml": app("shop", "path: shop")}, lines("data deleted")},
		{"prune turned on with it", shop.with(withPolicy("{}")), files{"shop/data.yaml": "", "apps/shop.yaml": shop["apps/shop.yaml"]}, lines("data deleted")},
		{"CRDs and hooks", shop.with(files{"shop/data.yaml": object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd") + configMap(annotated("hook", "helm.sh/hook", "pre-install"))}),
			dropData, lines("crd orphaned", "hook orphaned")},
		{"the last object", shop.with(files{"shop/other.yaml": "", "shop/README.md": "x"}), dropData, lines("data stuck")},
		{"allowEmpty", shop.with(withPolicy("{automated: {prune: true, allowEmpty: true}}")).with(files{"shop/other.yaml": "", "shop/README.md": "x"}), dropData, lines("data deleted")},
		{"a failed render", shop, files{"shop/data.yaml": "apiVersion: v1\nkind: A\nmetadata: ["}, lines("data unknown", "other unknown")},

		{"a move", shop, moveTo(autoPrune), lines("data raced")},
		{"to an Application that waits for a person", shop, moveTo(""), lines("data recreated")},
		{"to one that won't share", shop, moveTo("syncPolicy: {automated: {}, syncOptions: [FailOnSharedResource=true]}"), lines("data recreated")},
		{"the base spec on the head files", shop, files{
			"shop/data.yaml": "", "shop/sub/data.yaml": data, "apps/shop.yaml": app("shop", "path: shop, directory: {recurse: true}", autoPrune),
		}, lines("data raced")},
		{"another cluster", shop, files{"apps/shop.yaml": app("shop", "path: shop", autoPrune, "destination: {name: edge, namespace: ns}")}, lines("data orphaned", "other orphaned")},
		{"an Application that its parent leaves running", cascading.with(files{"root.yaml": app("root", "path: apps")}),
			files{"apps/shop.yaml": "", "shop/data.yaml": ""}, lines("data deleted", "other orphaned", "shop orphaned")},

		{"a cascade", cascading.with(files{"shop/data.yaml": dataWith("Delete=confirm")}), dropShop, lines("data orphaned", "other deleted", "shop stuck")},
		{"a set that is deleted", set, files{"apps/set.yaml": ""}, lines("data deleted", "set deleted", "shop deleted")},
		{"a parent that prunes with the orphan policy", set.with(files{
			"root.yaml": app("root", "path: apps", "syncPolicy: {automated: {prune: true, allowEmpty: true}, syncOptions: [PrunePropagationPolicy=orphan]}", "destination: {name: in-cluster, namespace: argocd}"),
		}), files{"apps/set.yaml": ""}, lines("data orphaned", "set deleted", "shop orphaned")},
		{"its policy does not help then", set.with(files{"apps/set.yaml": byDir("old/*", "syncPolicy: {applicationsSync: create-only}")}), files{"apps/set.yaml": ""},
			lines("data deleted", "set deleted", "shop deleted")},
		{"a set that is renamed", set, files{"apps/set.yaml": strings.Replace(byDir("old/*"), "name: set", "name: new", 1)}, lines("data recreated", "set deleted", "shop recreated")},
		{"directories that move with their pattern", set, files{"apps/set.yaml": byDir("new/*"), "old/shop/data.yaml": "", "new/shop/data.yaml": data}, lines("data raced", "shop raced")},
		{"a cluster that loses its override", files{"apps/set.yaml": overrides("{name: lab}"), "shop/x.txt": "x"}, files{"apps/set.yaml": overrides("")}, lines("lab unknown")},

		{"a project that goes too", inProject.with(files{"apps/p.yaml": project("p")}), dropProject, lines("data deleted", "p deleted", "shop stuck")},
		{"in a lower wave", inProject.with(files{"apps/p.yaml": project(annotated("p", waveAnnotation, "-1"))}), dropProject, lines("data deleted", "p deleted", "shop deleted")},
		{"a hook that needs what the cascade deletes", cascading.with(files{"shop/data.yaml": cleanup, "shop/other.yaml": object("v1", "ServiceAccount", "sa")}),
			dropShop, lines("cleanup deleted", "sa deleted", "shop stuck")},
	} {
		t.Run(test.name, func(t *testing.T) {
			base := rooted(test.base)
			var got []string
			for _, fate := range newLoader().Compare(context.Background(), tree.FromMap(base), tree.FromMap(base.with(test.change))).Fates {
				got = append(got, fate.Object.ID.Name+" "+outcomeNames[fate.Outcome])
				if fate.Outcome.Lost() && (fate.Remedy == "" || len(fate.Why) == 0) {
					t.Errorf("the loss of %s has no evidence or no remedy", fate.Object.ID)
				}
			}
			slices.Sort(got)
			expect(t, got, test.want...)
		})
	}
}

func TestUpdates(t *testing.T) {
	const hook, policy, options = hookAnnotation + ": ", ", " + deletePolicyAnnotation + ": ", syncOptionsAnnotation + ": "
	for _, test := range []struct {
		annotations, spec string
		want              repograph.Update
	}{
		{"", "", repograph.Patched},
		{hook + "Sync" + policy + "Misspelt", "", repograph.Replaced},
		{hook + "Sync" + policy + "HookFailed", "", repograph.Forced},
		{hook + "Sync" + policy + "HookFailed, helm.sh/hook-delete-policy: hook-succeeded", "", repograph.Replaced},
		{"helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: hook-succeeded", "", repograph.ReplacedOnSuccess},
		{"helm.sh/hook: test", "", repograph.Skipped},
		{hook + "Skip, helm.sh/hook: pre-install", "", repograph.Skipped},
		{"", "syncPolicy: {syncOptions: [Replace=true]}", repograph.Refused},
		{options + "Replace=false", "syncPolicy: {syncOptions: [Replace=true]}", repograph.Refused},
		{options + "Force=true", "syncPolicy: {syncOptions: [ServerSideApply=true]}", repograph.Refused},
		{options + `"Force=true, ServerSideApply=false"`, "syncPolicy: {syncOptions: [ServerSideApply=true]}", repograph.Forced},
		{"", "ignoreDifferences: [{group: batch, kind: Job, jqPathExpressions: [.spec.template]}]", repograph.Patched},
		{"", "ignoreDifferences: [{group: batch, kind: Job, jqPathExpressions: [.spec.template]}], syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}", repograph.Skipped},
	} {
		graph := graphOf(files{"shop.yaml": app("shop", "path: web", test.spec), "web/a.yaml": object("batch/v1", "Job", "a, annotations: {"+test.annotations+"}")})
		if got := ownerNamed(t, graph, "shop").Objects[0].Handling.Update; got != test.want {
			t.Errorf("with {%s} and {%s} the update is %d, want %d", test.annotations, test.spec, got, test.want)
		}
	}
}

func TestGuardsByVersion(t *testing.T) {
	repository := tree.FromMap(files{"shop.yaml": app("shop", "path: web", "syncPolicy: {syncOptions: [Delete=false]}"), "web/a.yaml": configMap("a")})
	for version, want := range map[string]bool{"": true, "3.4": true, "3.3": false, "2.14": false} {
		loader := newLoader()
		loader.Repo.Versions = map[repograph.Engine]string{repograph.ArgoCD: version}
		if got := loader.Graph(context.Background(), repository).Owners[0].Objects[0].Handling.OutlivesOwner; got != want {
			t.Errorf("in version %q OutlivesOwner is %v", version, got)
		}
	}
}
