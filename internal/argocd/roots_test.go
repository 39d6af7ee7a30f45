package argocd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func rootsOf(graph *repograph.Graph) []string {
	var roots []string
	for _, owner := range graph.Owners {
		if owner.Parent() == nil {
			roots = append(roots, owner.ID.Short()+" in "+owner.ID.Cluster)
		}
	}
	slices.Sort(roots)
	return roots
}

func TestRoots(t *testing.T) {
	shop, blog := app("shop", "path: web/shop"), app("blog", "path: web/blog")
	web := files{"web/shop/a.yaml": configMap("shop"), "web/blog/a.yaml": configMap("blog")}
	twoObjects := configMap("a") + configMap("b")
	for _, test := range []struct {
		name  string
		files files
		want  []string
	}{
		{"an app of apps", rooted(files{"apps/shop.yaml": shop}), lines("argocd/root in in-cluster")},
		{"Applications that nothing applies share an instance", files{"a/shop.yaml": shop, "b/blog.yaml": blog},
			lines("argocd/blog in in-cluster", "argocd/shop in in-cluster")},
		{"a root that applies itself", files{"apps/a.yaml": shop, "apps/root.yaml": app("root", "path: apps")}, lines("argocd/root in in-cluster")},
		{"a root without a namespace takes the one that it gives itself", files{
			"apps/root.yaml": strings.Replace(app("root", "path: apps"), ", namespace: argocd", "", 1),
		}, lines("ns/root in in-cluster")},
		{"a root that sends itself to a cluster that git does not register", files{
			"apps/root.yaml": app("root", "path: apps", "destination: {name: home, namespace: argocd}"),
		}, lines("argocd/root in home")},
		{"two that apply each other", files{"a/a.yaml": app("a", "path: b"), "b/b.yaml": app("b", "path: a")}, lines("argocd/a in in-cluster")},
		{"archives, fixtures and fragments", rooted(files{
			"archive/shop.yaml": shop, "tools/testdata/blog.yaml": blog,
			"fragment.yaml": object("argoproj.io/v1alpha1", "Application", "wiki", "spec: {source: {path: x}}"),
		}), lines("argocd/root in in-cluster")},
		{"an entry that is commented out", rooted(files{
			"apps/kustomization.yaml": "resources:\n- shop.yaml\n# - blog.yaml\n", "apps/shop.yaml": shop, "apps/blog.yaml": blog,
		}), lines("argocd/root in in-cluster")},
		{"the children of a root that fails", rooted(files{"apps/a.yaml": "apiVersion: v1\nkind: A\nmetadata: [", "apps/sub/shop.yaml": shop}),
			lines("argocd/root in in-cluster")},
		{"a wrapper that left a list", files{
			"set.yaml":            appSet("{list: {elements: [{app: shop}]}}", `"wrap-{{app}}"`, `path: "wrap/{{app}}"`),
			"wrap/shop/shop.yaml": shop, "wrap/blog/blog.yaml": blog,
		}, lines("argocd/set in in-cluster")},
		{"a values file beside Applications hides none", files{
			"a/shop.yaml": app("shop", "path: chart, helm: {valueFiles: [/a/values.yaml]}"), "a/values.yaml": "a: b", "a/blog.yaml": blog,
			"chart/Chart.yaml": chartYAML,
		}, lines("argocd/blog in in-cluster", "argocd/shop in in-cluster")},
		{"a root beside a kustomization that it reaches", files{
			"argo/root.yaml": app("root", "path: argo/apps"), "argo/apps/argo.yaml": app("argo", "path: argo"),
			"argo/kustomization.yaml": "resources: [a.yaml]", "argo/a.yaml": configMap("a"),
		}, lines("argocd/root in in-cluster")},
		{"one name in two directories", files{"env/dev/apps/shop.yaml": shop, "env/dev/blog.yaml": blog, "env/prod/apps/shop.yaml": shop},
			lines("argocd/blog in env/dev", "argocd/shop in env/dev", "argocd/shop in env/prod")},
		{"two names for the same objects", files{"dev.yaml": app("dev", "path: both"), "prod.yaml": app("prod", "path: both"), "both/a.yaml": twoObjects},
			lines("argocd/dev in dev.yaml", "argocd/prod in prod.yaml")},
		{"overlays, also where only the namespace differs", files{
			"base/kustomization.yaml": "resources: [shop.yaml]", "base/shop.yaml": shop,
			"dev/kustomization.yaml":  "{namespace: dev, resources: [../base]}",
			"prod/kustomization.yaml": "{namespace: prod, resources: [../base]}",
		}, lines("dev/shop in dev", "prod/shop in prod")},
		{"an overlay that applies itself", files{
			"argo/kustomization.yaml": "resources: [shop.yaml, self.yaml]", "argo/shop.yaml": shop, "argo/self.yaml": app("self", "path: argo"),
		}, lines("argocd/self in in-cluster")},
		{"such an overlay when it is broken", files{
			"argo/kustomization.yaml": "resources: [gone.yaml, shop.yaml, self.yaml]", "argo/shop.yaml": shop, "argo/self.yaml": app("self", "path: argo"),
		}, lines("argocd/self in in-cluster")},
		{"any other broken overlay", files{"argo/kustomization.yaml": "resources: [gone.yaml, shop.yaml]", "argo/shop.yaml": shop},
			lines("argocd/root:argo in in-cluster")},
		{"a chart with values for each environment", files{
			"envs/Chart.yaml": chartYAML, "envs/values-dev.yaml": "app: shop", "envs/values-prod.yaml": "app: shop",
			"envs/templates/app.yaml": app(`"{{ .Values.app }}"`, `path: "web/{{ .Values.app }}"`),
		}, lines("argocd/shop in envs/values-dev.yaml", "argocd/shop in envs/values-prod.yaml")},
		{"a chart that applies itself, whatever other values it has", files{
			"boot/Chart.yaml": chartYAML, "boot/values-seed.yaml": "seed: true", "boot/templates/app.yaml": shop + app("self", "path: boot"),
		}, lines("argocd/self in in-cluster")},
		{"a chart that an Application renders", files{
			"root.yaml": app("root", "path: boot"), "boot/Chart.yaml": chartYAML, "boot/values-x.yaml": "a: b", "boot/templates/app.yaml": shop,
		}, lines("argocd/root in in-cluster")},
		{"a chart for general use", files{
			"chart/Chart.yaml": chartYAML, "chart/templates/app.yaml": strings.Replace(app("a", "path: your/path"), ownURL, "https://example.org/you", 1),
		}, nil},
		{"the values of the argocd-apps chart", files{
			"argo/values.yaml": "argocd-apps:\n  applications:\n    shop: {destination: {name: in-cluster}, source: " + from("path: web/shop") + "}\n",
		}, lines("argocd/shop in in-cluster")},
	} {
		t.Run(test.name, func(t *testing.T) { expect(t, rootsOf(graphOf(web.with(test.files))), test.want...) })
	}
}

func TestOneNameIsOneCluster(t *testing.T) {
	const home = "destination: {name: home, namespace: argocd}"
	graph := graphOf(files{"root.yaml": app("root", "path: apps", home), "apps/shop.yaml": app("shop", "path: web", home), "web/a.yaml": configMap("a")})
	expect(t, graph.Clusters(), "home", localName)
}

func TestDeclaredRoot(t *testing.T) {
	repository := tree.FromMap(files{"examples/shop.yaml": app("shop", "path: web"), "examples/blog.yaml": app("blog", "path: web"), "web/a.yaml": configMap("a")})
	for path, want := range map[string][]string{"examples": {"argocd/blog", "argocd/shop"}, "examples/shop.yaml": {"argocd/shop"}} {
		loader := newLoader()
		loader.Declared = []controller.DeclaredRoot{{Engine: repograph.ArgoCD, Path: path}}
		expect(t, output(loader.Graph(context.Background(), repository).Owners[0]), want...)
	}
}

func TestThisRepository(t *testing.T) {
	at := func(url, name, path string) string { return strings.Replace(app(name, "path: "+path), ownURL, url, 1) }
	web := files{"web/shop/a.yaml": configMap("a"), "web/blog/a.yaml": configMap("b")}
	const mirror = "http://git.internal:3000/ops/gitops"
	for _, test := range []struct {
		name  string
		files files
		want  string
	}{
		{"another spelling", files{"a.yaml": at("git@git.example.com:acme/cluster", "shop", "web/shop")}, "ns/a"},
		{"a mirror that all sources use", files{"a.yaml": at(mirror, "shop", "web/shop")}, "ns/a"},
		{"a missing path in that mirror", files{"a.yaml": at(mirror, "shop", "web/gone") + at(mirror, "blog", "web/blog")}, "fails: path web/gone does not exist"},
		{"a former owner", rooted(files{"apps/a.yaml": at("https://git.example.com/old/cluster", "shop", "web/shop")}), "ns/a"},
		{"another repository that has one path of ours", rooted(files{"apps/a.yaml": at("https://example.org/up/stream", "shop", "web/shop")}), "gap: repository example.org/up/stream..."},
		{"the top of another repository", files{"a.yaml": at(mirror, "shop", ".")}, "gap: repository..."},
	} {
		t.Run(test.name, func(t *testing.T) { expect(t, output(ownerNamed(t, graphOf(web.with(test.files)), "shop")), test.want) })
	}
}

func TestFollowedRefs(t *testing.T) {
	rev := &controller.Revision{Repo: newLoader().Repo, Files: tree.FromMap(files{
		"a.yaml": app("a", "path: x, targetRevision: HEAD") + app("b", "path: x, targetRevision: refs/heads/prod"),
		"b.yaml": strings.Replace(app("c", "path: x, targetRevision: v1"), ownURL, "https://example.org/other", 1),
		"c.yaml": appSet("{git: "+from("revision: staging, directories: [{path: x/*}]")+"}", "a", `path: x, targetRevision: "{{ref}}"`),
		"d.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: d}, spec: {generators: [{clusters: {}}], template: {spec: {
			sources: [{repoURL: "` + ownURL + `", targetRevision: "{{ref}}", ref: own}, {chart: a, helm: {valueFiles: [$own/x/values.yaml]}}]}}}}`,
	})}
	rev.Skips = discover.Skips
	expect(t, discover.FollowedRefs([]controller.Controller{New()}, rev), "", "prod", "staging")
}

func BenchmarkApplications(b *testing.B) {
	layouts := map[string]func(name string) files{
		"app-of-apps": func(name string) files {
			return rooted(files{"apps/" + name + ".yaml": app(name, "path: web/"+name, autoPrune)})
		},
		"top-level": func(name string) files {
			return files{"apps/" + name + ".yaml": app(name, "path: web/"+name, autoPrune)}
		},
		"set": func(string) files {
			return files{"set.yaml": appSet("{git: "+from("directories: [{path: web/*}]")+"}", `"{{.path.basename}}"`, `path: "{{.path.path}}"`, "goTemplate: true")}
		},
	}
	for _, layout := range []string{"app-of-apps", "top-level", "set"} {
		for _, count := range []int{500, 5000} {
			base := files{}
			for i := range count {
				name := fmt.Sprint("app", i)
				base["web/"+name+"/a.yaml"] = configMap(name)
				maps.Copy(base, layouts[layout](name))
			}
			before, after := tree.FromMap(base), tree.FromMap(base.with(files{"web/app0/a.yaml": configMap("other")}))
			b.Run(fmt.Sprint(layout, "/", count), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					newLoader().Compare(context.Background(), before, after)
				}
			})
		}
	}
}

func TestAValueFromOutsideGitIsRecorded(t *testing.T) {
	template := app("root", `path: apps, helm: {parameters: [{name: domain, value: "{{ .Values.domain }}"}]}`)
	for values, want := range map[string]bool{"{}": true, "domain: example.com": false} {
		graph := graphOf(files{
			"install/Chart.yaml": chartYAML, "install/values.yaml": values, "install/templates/root.yaml": template,
			"apps/Chart.yaml": chartYAML, "apps/templates/a.yaml": configMap("a"),
		})
		isRecorded := false
		for _, assumption := range ownerNamed(t, graph, "root").Assumptions {
			isRecorded = isRecorded || assumption.Message == "whatever installs install gives it domain"
		}
		if isRecorded != want {
			t.Errorf("with the values %s, the guess is recorded: %t", values, isRecorded)
		}
	}
}
