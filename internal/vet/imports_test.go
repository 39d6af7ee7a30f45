package vet_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
)

const (
	repoURL  = "https://git.example.com/acme/cluster.git"
	prodFile = ".gitopsvet/clusters/prod.yaml"
	// gone is the content of a file that the change deletes.
	gone = "(deleted)"

	shopClaim    = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}}"
	shopSettings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {mode: plain}}"
	shopLogin    = "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {user: a}}"
	gitSource    = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system}, spec: {interval: 1m, url: '" + repoURL + "', ref: {branch: main}}}"
	webChart     = "{apiVersion: v2, name: web, version: 1.0.0}"
)

func importOf(lines ...string) string {
	return "version: 1\ndate: 2026-03-01\n" + strings.Join(lines, "\n") + "\n"
}

func fluxOwner(name, path, more string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, "+
		"spec: {interval: 1m, path: %s, sourceRef: {kind: GitRepository, name: flux-system}, %s}}", name, path, more)
}

// fluxImport has a root that applies shop/.
func fluxImport(spec string, lines ...string) string {
	return importOf(append(lines, "roots: ["+fluxOwner("shop", "./shop", spec)+"]", "sources: ["+gitSource+"]")...)
}

func argoApp(name, project, sourceSpec string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd}, spec: {project: %s, "+
		"source: {repoURL: '%s', %s}, destination: {name: in-cluster, namespace: shop}, syncPolicy: {automated: {prune: true}}}}", name, project, repoURL, sourceSpec)
}

func argoImport(sourceSpec string, lines ...string) string {
	return importOf(append(lines, "roots: ["+argoApp("shop", "default", sourceSpec)+"]")...)
}

func argoSet(label, namespace string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: shop, namespace: argocd}, spec: {"+
		"generators: [{clusters: {selector: {matchLabels: {%s}}}}], template: {metadata: {name: 'shop-{{name}}'}, spec: {project: default, "+
		"source: {repoURL: '%s', path: shop}, destination: {name: '{{name}}', namespace: '%s'}, syncPolicy: {automated: {prune: true}}}}}}", label, repoURL, namespace)
}

const north = "argo: {clusters: {argocd/north: {name: north, server: 'https://north.example.com', labels: {shop: 'on', tier: (masked)}, annotations: {home: shop}}}}"

func podUsing(secret, key string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {containers: "+
		"[{name: web, image: web, env: [{name: A, valueFrom: {secretKeyRef: {name: %s, key: %s}}}]}]}}", secret, key)
}

func widgetOf(apiVersion, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: Widget, metadata: {name: w, namespace: shop}, spec: {%s}}", apiVersion, spec)
}

func TestImports(t *testing.T) {
	const (
		names   = "listed: [ConfigMap, Namespace, Secret]\nnamespaces: [shop]\nsecrets: {shop/login: [user]}"
		widgets = "listed: [Namespace]\nnamespaces: [shop]\napis: {example.com/v1: {namespaced: [Widget]}}\n" +
			`schemas: {example.com/v1 Widget: '{"type":"object","properties":{"spec":{"$ref":"a"}}}'}` + "\n" +
			`definitions: {a: '{"type":"object","properties":{"size":{"type":"integer"}}}'}`
		variables  = "configMaps: {flux-system/vars: [NAME, PASSWORD]}\nvalues: {flux-system/vars: {NAME: data, PASSWORD: (masked)}}"
		helmValues = "configMaps: {flux-system/web: [values.yaml]}\nvalues: {flux-system/web: {values.yaml: 'size: 1'}}"
		readsVars  = "prune: true, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
	)
	shop := files{"shop/claim.yaml": shopClaim, "shop/settings.yaml": shopSettings}
	flux := func(spec string, lines ...string) files {
		return shop.with(files{prodFile: fluxImport(spec, lines...)})
	}
	argo := func(lines ...string) files { return shop.with(files{prodFile: argoImport("path: shop", lines...)}) }
	bootstrapped := shop.with(files{"prod/flux-system/gotk-sync.yaml": gitSource + "\n---\n" + fluxOwner("flux-system", "./prod", "prune: true"),
		"prod/shop.yaml": fluxOwner("shop", "./shop", "prune: true")})
	set := shop.with(files{"set.yaml": argoSet("shop: 'on'", "shop"), prodFile: importOf(north)})
	helm := func(lines ...string) files {
		return files{"web/Chart.yaml": webChart, "web/templates/settings.yaml": shopSettings, prodFile: argoImport("path: web", lines...)}
	}
	release := func(key string) string {
		return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: flux-system}, spec: {interval: 1m, chart: {spec: " +
			"{chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}, valuesFrom: [{kind: ConfigMap, name: web, valuesKey: " + key + "}]}}"
	}
	deleteClaim := files{"shop/claim.yaml": gone}
	const lossOfClaim = `^error destructive-prune .*shop/data`

	for _, c := range []struct {
		name         string
		base, change files
		// want has a pattern for each error, warning and caveat, and gap one for a gap that must be there.
		want []string
		gap  string
	}{
		{name: "an imported root prunes", base: flux("prune: true"), change: deleteClaim, want: []string{lossOfClaim + `.*\[prod\]`}},
		{name: "an imported root does not prune", base: flux("prune: false"), change: deleteClaim},
		{
			name: "a root in git wins, and keeps its cluster's name", change: deleteClaim, want: []string{lossOfClaim + `.*\[prod\]`},
			base: bootstrapped.with(files{".gitopsvet/clusters/other-name.yaml": importOf(
				"roots: ["+fluxOwner("flux-system", "./prod", "prune: false, suspend: true")+"]", "sources: ["+gitSource+"]")}),
		},
		{
			name: "an owner that git applies is no root", base: bootstrapped.with(files{prodFile: fluxImport("prune: false")}),
			change: files{"prod/shop.yaml": gone}, want: []string{`^error destructive-prune`},
		},
		{
			name: "a change to a root that git has too is seen", change: files{"root.yaml": argoApp("shop", "default", "path: shpo")},
			base: argo().with(files{"root.yaml": argoApp("shop", "default", "path: shop")}), want: []string{`^error build-failed root.yaml`},
		},
		{
			name: "a guess that repeats an imported root is dropped", change: files{"shop/login.yaml": shopLogin},
			base: argo().with(files{"by-hand.yaml": argoApp("try", "default", "path: shop")}),
		},
		{
			name: "two clusters run one root", change: deleteClaim, want: []string{lossOfClaim + `.*\[prod stage\]`},
			base: argo().with(files{"root.yaml": argoApp("shop", "default", "path: shop"), ".gitopsvet/clusters/stage.yaml": argoImport("path: shop")}),
		},
		{
			name: "the root of another repository hides nothing", change: files{"shop/pod.yaml": podUsing("other", "user")},
			base: shop.with(files{prodFile: importOf(names, "roots: ["+argoApp("shop", "default", "path: shop")+", "+
				strings.Replace(argoApp("theirs", "default", "path: deploy"), "acme/cluster", "other/team", 1)+"]")}),
			want: []string{`^warning missing-resource .*the import of 2026-03-01 lacks`},
		},

		{name: "a Secret of the import", base: flux("prune: true", names), change: files{"shop/pod.yaml": podUsing("login", "user")}},
		{
			name: "a key that it lacks", base: flux("prune: true", names), change: files{"shop/pod.yaml": podUsing("login", "token")},
			want: []string{`^warning missing-resource .*key token.*import of 2026-03-01`},
		},
		{
			name: "Secrets were not read", base: flux("prune: true", "forbidden: [Secret]", "listed: [Namespace]", "namespaces: [shop]"), change: files{"shop/pod.yaml": podUsing("other", "user")},
			want: []string{`^warning missing-resource .*nothing in git provides \[`},
		},
		{
			name: "it does not stand in for a Secret that the change removes", change: files{"shop/login.yaml": gone},
			base: flux("prune: true", names).with(files{"shop/login.yaml": shopLogin, "shop/pod.yaml": podUsing("login", "user")}),
			want: []string{`^error .*shop/login`},
		},
		{
			name: "nor for one that an operator made", change: files{"shop/login.yaml": gone},
			base: flux("prune: true", names).with(files{"shop/pod.yaml": podUsing("login", "user"), "shop/login.yaml": "{apiVersion: external-secrets.io/v1, " +
				"kind: ExternalSecret, metadata: {name: login, namespace: shop}, spec: {dataFrom: [{extract: {key: login}}]}}"}),
			want: []string{`^error .*shop/login`},
		},
		{
			name: "git takes over a StorageClass", base: flux("prune: true", "storageClasses: {fast: {allowVolumeExpansion: true}}"),
			change: files{"shop/class.yaml": "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/disk}"},
		},
		{
			name: "a class that expands", base: flux("prune: true", "storageClasses: {fast: {allowVolumeExpansion: true}}"),
			change: files{"shop/claim.yaml": strings.Replace(shopClaim, "1Gi", "2Gi", 1)},
		},
		{
			name: "a class that does not", base: flux("prune: true", "storageClasses: {fast: {allowVolumeExpansion: false}}"),
			change: files{"shop/claim.yaml": strings.Replace(shopClaim, "1Gi", "2Gi", 1)}, want: []string{`^warning immutable-change .*import of 2026-03-01`},
		},

		{name: "a variable keeps a name", base: flux(readsVars, variables), change: files{"shop/claim.yaml": strings.Replace(shopClaim, "name: data", "name: '${NAME}'", 1)}},
		{name: "a hidden variable is unknown", base: flux(readsVars, variables), change: files{"shop/login.yaml": strings.Replace(shopLogin, "name: login", "name: '${PASSWORD}'", 1)}},
		{
			name: "a variable that it lacks stops no deletion", base: flux(readsVars, variables),
			change: files{"shop/settings.yaml": strings.Replace(shopSettings, "plain", "'${MODE}'", 1), "shop/claim.yaml": gone},
			want:   []string{lossOfClaim, `^warning undefined-variable .*MODE.*import of 2026-03-01`},
		},

		{
			name: "its Flux empties an undefined variable", change: files{"shop/settings.yaml": strings.Replace(shopSettings, "plain", "'a${MODE}'", 1)},
			base: shop.with(files{"apps/shop.yaml": fluxOwner("shop", "./shop", "prune: true, postBuild: {substitute: {A: b}}"), prodFile: importOf(
				`versions: {flux: "2.6"}`, "roots: ["+fluxOwner("apps", "./apps", "prune: true")+"]", "sources: ["+gitSource+"]")}),
			want: []string{`^error undefined-variable .*left empty`},
		},
		{
			name: "a key of Helm values that it lacks", change: files{"shop/web.yaml": release("other.yaml")}, gap: "ConfigMap flux-system/web",
			base: flux("prune: true", helmValues).with(files{"shop/web.yaml": release("values.yaml"), "web/Chart.yaml": webChart}),
			want: []string{`^warning missing-resource .*other.yaml.*import of 2026-03-01`, `^warning unchecked-change`},
		},

		{name: "a custom kind that fits", base: flux("prune: true", widgets), change: files{"shop/w.yaml": widgetOf("example.com/v1", "size: 1")}},
		{
			name: "a field that its schema lacks", base: flux("prune: true", widgets), change: files{"shop/w.yaml": widgetOf("example.com/v1", "sise: 1")},
			want: []string{`^warning invalid-object .*sise.*import of 2026-03-01`},
		},
		{
			name: "a version that it lacks", base: flux("prune: true", widgets), change: files{"shop/w.yaml": widgetOf("example.com/v2", "size: 1")},
			want: []string{`^warning removed-api .*import of 2026-03-01`},
		},
		{
			name: "its Kubernetes still serves an old API", base: flux("prune: true", `versions: {kubernetes: "1.24"}`),
			change: files{"shop/pdb.yaml": "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a, namespace: shop}}"},
		},
		{
			name: "a chart needs a newer Kubernetes", base: helm(`versions: {kubernetes: "1.31"}`),
			change: files{"web/Chart.yaml": strings.Replace(webChart, "}", ", kubeVersion: '>=1.33'}", 1)},
			want:   []string{`^warning build-failed .*import of 2026-03-01`},
		},
		{
			name: "a chart asks for its APIs", base: helm(widgets).with(files{"web/templates/claim.yaml": shopClaim}),
			change: files{"web/templates/claim.yaml": `{{ if .Capabilities.APIVersions.Has "example.com/v1/Widget" }}` + "\n" + shopClaim + "\n{{ end }}"},
		},
		{
			name: "a chart needs a value that the root lacks", base: helm(), change: files{"web/templates/a.yaml": `# {{ required "give a zone" .Values.zone }}`},
			want: []string{`^warning build-failed .*import of 2026-03-01`},
		},
		{name: "a chart that no values mend", base: helm(), change: files{"web/templates/a.yaml": "{{ if }}"}, want: []string{`^error build-failed`}},

		{
			name: "its project forbids a namespace", change: files{"app.yaml": argoApp("shop", "team", "path: shop")},
			base: shop.with(files{"other.yaml": argoApp("other", "default", "path: other"), "other/login.yaml": shopLogin, prodFile: importOf(
				"projects: [{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: team, namespace: argocd}, " +
					"spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: team}]}}]")}),
			want: []string{`^warning project-violation .*import of 2026-03-01`},
		},
		{
			name: "its plugin renders", change: deleteClaim, want: []string{lossOfClaim},
			base: shop.with(files{prodFile: argoImport("path: shop, plugin: {name: house}", "argo: {plugins: {house: {generate: argocd-vault-plugin generate .}}}")}),
		},
		{
			name: "its controller lets no set delete", change: files{"set.yaml": argoSet("shop: 'off'", "shop")},
			base: set.with(files{prodFile: importOf(strings.Replace(north, "{", "{settings: {applicationsetcontroller.policy: create-update}, ", 1))}),
		},
		{
			name: "its Argo CD is too old for an option", change: deleteClaim, want: []string{lossOfClaim},
			base: shop.with(files{prodFile: strings.Replace(argoImport("path: shop", `versions: {argo: "3.1"}`), "automated:", "syncOptions: [Prune=false], automated:", 1)}),
		},
		{
			name: "its Argo CD knows the option", change: deleteClaim,
			base: shop.with(files{prodFile: strings.Replace(argoImport("path: shop", `versions: {argo: "3.4"}`), "automated:", "syncOptions: [Prune=false], automated:", 1)}),
		},
		{
			name: "it has other sets, and lacks this one", base: set.with(files{prodFile: importOf(north, "listed: [ApplicationSet]")}),
			change: deleteClaim, want: []string{`^warning destructive-prune .*applied since the import of 2026-03-01`},
		},
		{name: "its cluster gets an Application", base: set, change: deleteClaim, want: []string{lossOfClaim + `.*\[north\]`}},
		{
			name: "its cluster has another value of a label", base: set, change: files{"set.yaml": argoSet("shop: 'off'", "shop")},
			want: []string{`^error destructive-prune`},
		},
		{
			name: "its cluster lacks a label", base: set, change: files{"set.yaml": argoSet("store: 'on'", "shop")},
			want: []string{`^warning destructive-prune .*label store.*import of 2026-03-01`},
		},
		{name: "it hides a label", base: set, change: files{"set.yaml": argoSet("tier: gold", "shop")}, gap: "label tier", want: []string{"^warning unchecked-change"}},
		{name: "its cluster has an annotation", base: set, change: files{"set.yaml": argoSet("shop: 'on'", "{{metadata.annotations.home}}")}},
		{
			name: "its cluster lacks an annotation", base: set, change: files{"set.yaml": argoSet("shop: 'on'", "{{metadata.annotations.away}}")},
			want: []string{`^warning undefined-variable .*annotations.away.*import of 2026-03-01`},
		},
		{
			name: "a destination has an import of its own", change: files{"shop/pod.yaml": podUsing("other", "user")},
			base: set.with(files{".gitopsvet/clusters/north.yaml": importOf(names)}), want: []string{`^warning missing-resource .*lacks.*\[north\]`},
		},

		{
			name: "an edit of the import silences nothing", base: flux("prune: true"),
			change: deleteClaim.with(files{prodFile: fluxImport("prune: false")}), want: []string{lossOfClaim, "^caveat .*counts only once it is merged"},
		},
		{name: "nor does its deletion", base: flux("prune: true"), change: deleteClaim.with(files{prodFile: gone}), want: []string{lossOfClaim, "^caveat"}},
		{
			name: "nor does a new one", base: shop.with(files{"clusters/prod/shop.yaml": fluxOwner("shop", "./shop", "prune: true"), "clusters/prod/a.yaml": strings.Replace(shopClaim, "name: data", "name: logs", 1)}),
			change: files{"clusters/prod/a.yaml": gone, prodFile: importOf("roots: ["+fluxOwner("flux-system", "./clusters/prod", "prune: false")+"]", "sources: ["+gitSource+"]")},
			want:   []string{`^error destructive-prune .*shop/logs`, "^caveat"},
		},
		{name: "a new one may show more", base: shop, change: deleteClaim.with(files{prodFile: fluxImport("prune: true")}), want: []string{lossOfClaim}},
		{name: "a new import deletes nothing", base: set, change: files{prodFile: importOf()}},
		{name: "a root that leaves the import deletes nothing", base: flux("prune: true"), change: files{prodFile: fluxImport("prune: true, targetNamespace: other")}},
		{name: "a change may mend a broken import", base: shop.with(files{prodFile: "version: 9"}), change: files{prodFile: fluxImport("prune: true")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			head := c.base.with(c.change)
			maps.DeleteFunc(head, func(_, text string) bool { return text == gone })
			got, gaps := findingsAndGaps(t, change{base: c.base, head: head})
			isAsWanted := len(got) == len(c.want) && strings.Contains(gaps, c.gap)
			for i := 0; isAsWanted && i < len(got); i++ {
				isAsWanted = regexp.MustCompile(c.want[i]).MatchString(got[i])
			}
			if !isAsWanted {
				t.Errorf("got\n%s\nwant\n%s\ngaps: %s", strings.Join(got, "\n"), strings.Join(c.want, "\n"), gaps)
			}
		})
	}
}

// findingsAndGaps returns a line for each error, warning and caveat, and the reasons of the gaps.
func findingsAndGaps(t *testing.T, c change) (lines []string, gaps string) {
	t.Helper()
	result, _ := c.check(t, vet.Options{})
	for _, f := range result.Findings {
		if f.Severity >= lint.Warning {
			lines = append(lines, fmt.Sprintf("%s %s %s: %s %s %s", f.Severity, f.Rule, f.Location.Path, f.Message, f.Subjects, f.Clusters))
		}
	}
	for _, caveat := range result.Caveats {
		lines = append(lines, "caveat "+caveat)
	}
	for _, gap := range result.Gaps {
		gaps += gap.Reason + "\n"
	}
	return lines, gaps
}
