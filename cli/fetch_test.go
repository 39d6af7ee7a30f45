package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
)

type fileSet = map[string]string

// upgrade is two directories that differ only where their files say VERSION: 1.0.0 at base, 2.0.0 at head.
type upgrade struct {
	t   *testing.T
	dir string
}

func newUpgrade(t *testing.T, fill *strings.Replacer, sets ...fileSet) upgrade {
	t.Helper()
	u := upgrade{t, t.TempDir()}
	for side, version := range map[string]string{"base": "1.0.0", "head": "2.0.0"} {
		for _, set := range sets {
			for name, content := range set {
				u.write(side+"/"+name, strings.ReplaceAll(fill.Replace(content), "VERSION", version))
			}
		}
	}
	return u
}

func (u upgrade) write(name, content string) {
	name = filepath.Join(u.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func (u upgrade) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), "gitopsvet", append(args, "--base-dir", "base", "head")...)
	cmd.Dir = u.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.dir, "GITOPSVET_CACHE=" + filepath.Join(u.dir, "cache")}
	return cmd
}

// run returns the output of a command that must end with an exit code.
func (u upgrade) run(code int, args ...string) string {
	u.t.Helper()
	cmd := u.command(args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		u.t.Fatalf("%s: %v, want exit %d\n%s%s", args, err, code, &stdout, &stderr)
	}
	return stdout.String()
}

func (u upgrade) says(output string, texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			u.t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
}

// countConnections serves a handler, and counts the connections to it.
func countConnections(t *testing.T, handler http.Handler, count *atomic.Int32) string {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			count.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func job(image string) string {
	return `apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: db}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "migrate:` + image + `"}]}}}
`
}

func fluxKustomization(name, path, source string) string {
	return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {path: %s, prune: true, sourceRef: {kind: GitRepository, name: %s}}
`, name, path, source)
}

func fluxSource(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\nspec: %s\n", kind, name, spec)
}

func helmRelease(name, spec string) string {
	return "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + ", namespace: flux-system}\nspec:\n  " + spec + "\n"
}

func argoApplication(source string) string {
	return `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: db, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: db}
  source: ` + source + "\n"
}

const (
	ownURL         = "https://git.example.com/acme/cluster.git"
	fromRepository = "chart: {spec: {chart: db, version: VERSION, sourceRef: {kind: HelmRepository, name: charts}}}"
)

func underFlux(manifests string) fileSet {
	return fileSet{
		".gitopsvet.yaml": "repos: [" + ownURL + "]",
		"clusters/prod/flux-system/gotk-sync.yaml": fluxSource("GitRepository", "flux-system", "{url: '"+ownURL+"'}") +
			fluxKustomization("flux-system", "clusters/prod", "flux-system"),
		"clusters/prod/db.yaml": manifests,
	}
}

func underArgo(files fileSet) fileSet {
	all := fileSet{".gitopsvet.yaml": "repos: [" + ownURL + "]", "apps/db.yaml": argoApplication("{repoURL: '" + ownURL + "', path: db}")}
	maps.Copy(all, files)
	return all
}

func dbCharts(templates fileSet) []remotetest.Chart {
	return []remotetest.Chart{{Name: "db", Version: "1.0.0", Files: templates}, {Name: "db", Version: "2.0.0", Files: templates}}
}

func TestEachKindOfSourceFromFetchToAFinding(t *testing.T) {
	var connections atomic.Int32
	charts := dbCharts(fileSet{"templates/job.yaml": job("{{ .Chart.Version }}")})
	registry, _ := remotetest.Registry(t, charts...)
	repository := countConnections(t, remotetest.Repository(charts...), &connections)
	files := countConnections(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, job(r.URL.Path[1:6])) }), &connections)
	var commits []remotetest.Commit
	for _, version := range []string{"1.0.0", "2.0.0"} {
		commits = append(commits, remotetest.Commit{Tag: "v" + version, Files: fileSet{
			"plain/job.yaml": job(version), "base/kustomization.yaml": "resources: [../plain/job.yaml]",
			"onward/kustomization.yaml": "resources: ['http://" + files + "/" + version + "/job.yaml']",
			"chart/Chart.yaml":          "{apiVersion: v2, name: db, version: " + version + "}", "chart/templates/job.yaml": job(version),
		}})
	}
	git, _ := remotetest.Git(t, commits...)
	fill := strings.NewReplacer("REPOSITORY", "http://"+repository, "FILES", "http://"+files,
		"REGISTRY", countConnections(t, registry, &connections)+"/charts", "GIT", "http://"+countConnections(t, git, &connections)+"/acme/shared.git")
	shared := fluxSource("GitRepository", "shared", "{url: 'GIT', ref: {tag: vVERSION}}")
	overlay := func(kustomization string) fileSet { return underArgo(fileSet{"db/kustomization.yaml": kustomization}) }
	argo := func(source string) fileSet { return underArgo(fileSet{"apps/db.yaml": argoApplication(source)}) }
	for name, repo := range map[string]fileSet{
		"HelmRepository":     underFlux(fluxSource("HelmRepository", "charts", "{url: 'REPOSITORY'}") + helmRelease("db", fromRepository)),
		"OCI HelmRepository": underFlux(fluxSource("HelmRepository", "charts", "{type: oci, url: 'oci://REGISTRY'}") + helmRelease("db", fromRepository)),
		"OCIRepository": underFlux(fluxSource("OCIRepository", "db", "{url: 'oci://REGISTRY/db', ref: {semver: ~VERSION}}") +
			helmRelease("db", "chartRef: {kind: OCIRepository, name: db}")),
		"HelmChart": underFlux(fluxSource("HelmRepository", "charts", "{url: 'REPOSITORY'}") +
			fluxSource("HelmChart", "db", "{chart: db, version: VERSION, sourceRef: {kind: HelmRepository, name: charts}}") +
			helmRelease("db", "chartRef: {kind: HelmChart, name: db}")),
		"chart in a GitRepository": underFlux(shared + helmRelease("db", "chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: shared}}}")),
		"GitRepository":            underFlux(shared + fluxKustomization("db", "base", "shared")),
		"Argo CD chart":            argo("{repoURL: 'REPOSITORY', chart: db, targetRevision: VERSION}"),
		"Argo CD OCI chart":        argo("{repoURL: 'REGISTRY', chart: db, targetRevision: VERSION}"),
		"Argo CD repository":       argo("{repoURL: 'GIT', path: plain, targetRevision: vVERSION}"),
		"helmCharts":               overlay("helmCharts: [{name: db, repo: 'REPOSITORY', version: VERSION}]"),
		"remote base":              overlay("resources: ['GIT//base?ref=vVERSION']"),
		"remote file":              overlay("resources: ['FILES/VERSION/job.yaml']"),
		"base that refers onward":  overlay("resources: ['GIT//onward?ref=vVERSION']"),
		"dependency": underArgo(fileSet{
			"db/Chart.yaml": "apiVersion: v2\nname: wrapper\nversion: 1.0.0\ndependencies:\n- {name: db, version: VERSION, repository: 'oci://REGISTRY'}",
		}),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUpgrade(t, fill, repo)
			connections.Store(0)
			u.says(u.run(0, "check"), "gitopsvet --fetch")
			u.says(u.run(0, "fetch", "--dry-run"), "1.0.0", "2.0.0")
			if n := connections.Load(); n > 0 {
				t.Errorf("check and a dry run opened %d connections", n)
			}
			u.run(0, "fetch", "--strict")
			connections.Store(0)
			var report struct {
				Findings []struct {
					Rule     string
					Location struct {
						Path string
						Line int
					}
				}
				Gaps []struct{}
			}
			output := u.run(1, "check", "--format", "json")
			if err := json.Unmarshal([]byte(output), &report); err != nil || len(report.Findings) != 1 || len(report.Gaps) > 0 {
				t.Fatalf("want one finding and no gap:\n%s", output)
			}
			finding := report.Findings[0]
			lines := strings.Split(repo[finding.Location.Path], "\n")
			if finding.Rule != "immutable-change" || !strings.Contains(lines[max(finding.Location.Line, 1)-1], "VERSION") {
				t.Errorf("want immutable-change on the line of the version:\n%s", output)
			}
			if again := u.run(0, "fetch"); again != "" || connections.Load() > 0 {
				t.Errorf("check and a second fetch opened %d connections:\n%s", connections.Load(), again)
			}
		})
	}
}

func TestCheckOpensNoConnection(t *testing.T) {
	var connections atomic.Int32
	host := countConnections(t, http.NotFoundHandler(), &connections)
	forms := []string{
		"resources: ['URL/a.yaml']", "resources: ['URL/acme/shared.git//base?ref=v1']", "resources: ['git::URL/acme/shared']",
		"resources: ['ssh://git@HOST/acme/shared.git']", "resources: ['file:///no/such/repository.git//base']",
		"Resources: ['URL/a.yaml']", "bases: ['URL/acme/shared']", "components: ['URL/acme/shared//component']",
		"patches: [{path: 'URL/patch.yaml'}]", "patchesStrategicMerge: ['URL/patch.yaml']",
		"patchesJson6902: [{path: 'URL/patch.yaml', target: {version: v1, kind: Job, name: a}}]", "replacements: [{path: 'URL/r.yaml'}]",
		"configMapGenerator: [{name: a, files: ['key=URL/file']}]", "secretGenerator: [{name: a, envs: ['URL/file']}]",
		"openapi: {path: 'URL/schema.json'}", "crds: ['URL/crd.json']", "configurations: ['URL/config.yaml']",
		"transformers: ['URL/t.yaml']", "generators: ['URL/g.yaml']", "validators: ['URL/v.yaml']",
		`transformers: ["apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npath: URL/patch.yaml"]`,
		"transformers: [../patcher.yaml]", "helmCharts: [{name: db, repo: 'URL', valuesFile: 'URL/values.yaml'}]",
	}
	repo := underFlux("")
	repo["forms/patcher.yaml"] = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: 'URL/patch.yaml'}"
	for i, form := range forms {
		dir := fmt.Sprint("forms/", i)
		repo[dir+"/kustomization.yaml"] = form
		repo[fmt.Sprintf("apps/%d.yaml", i)] = strings.Replace(argoApplication("{repoURL: '"+ownURL+"', path: "+dir+"}"), "name: db", fmt.Sprint("name: form-", i), 1)
		if !strings.HasPrefix(form, "helmCharts") {
			repo["clusters/prod/db.yaml"] += fluxKustomization(fmt.Sprint("form-", i), dir, "flux-system")
		}
	}
	u := newUpgrade(t, strings.NewReplacer("URL", "http://"+host, "HOST", host), repo, fileSet{
		"apps/db.yaml":          argoApplication("{repoURL: '" + ownURL + "', path: db}"),
		"db/Chart.yaml":         "{apiVersion: v2, name: db, version: 1.0.0, dependencies: [{name: a, version: 1.0.0, repository: 'URL'}]}",
		"db/values.schema.json": `{"$ref": "URL/schema.json"}`,
	})
	output := u.run(0, "check", "--all", "--format", "json", "--fail-on", "never", "--root", "argo:apps")
	for i, form := range forms {
		// A validator changes nothing, so it hides nothing.
		if !strings.HasPrefix(form, "validators") {
			u.says(output, fmt.Sprintf(`"owner": "Kustomization/flux-system/form-%d"`, min(i, len(forms)-2)), fmt.Sprintf(`"owner": "Application/argocd/form-%d"`, i))
		}
	}
	if n := connections.Load(); n > 0 {
		t.Errorf("check opened %d connections", n)
	}
}

func TestPlanListsTheVolumesOfARemovedRelease(t *testing.T) {
	claim := func(name, annotations string) string {
		return "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + ", annotations: {" + annotations + "}}}\n"
	}
	set := func(name, whenDeleted string) string {
		return "---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: " + name + "}, spec: {replicas: 2, " +
			"volumeClaimTemplates: [{metadata: {name: data}}], persistentVolumeClaimRetentionPolicy: {whenDeleted: " + whenDeleted + "}}}\n"
	}
	server := remotetest.Serve(t, remotetest.Repository(dbCharts(fileSet{"templates/all.yaml": claim("plain", "") +
		claim("kept", "helm.sh/resource-policy: keep") + claim("flux-guard", "kustomize.toolkit.fluxcd.io/prune: disabled") +
		claim("hook", "helm.sh/hook: pre-install") + set("retains", "Retain") + set("deletes", "Delete")})...))
	source := fluxSource("HelmRepository", "charts", "{url: '"+server+"'}")
	u := newUpgrade(t, strings.NewReplacer(), underFlux(source+helmRelease("db", fromRepository)))
	u.write("head/clusters/prod/db.yaml", source)
	u.run(0, "fetch", "--strict")
	var plan struct {
		Changes []struct{ Action, Object string }
	}
	if err := json.Unmarshal([]byte(u.run(0, "plan", "--format", "json")), &plan); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, change := range plan.Changes {
		if name, isClaim := strings.CutPrefix(change.Object, "PersistentVolumeClaim/flux-system/"); isClaim {
			got = append(got, change.Action+" "+name)
		}
	}
	slices.Sort(got)
	want := []string{
		"delete data-deletes-0", "delete data-deletes-1", "delete flux-guard", "delete plain",
		"orphan data-retains-0", "orphan data-retains-1", "orphan hook", "orphan kept",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the plan has %q, want %q", got, want)
	}
}

func TestFetchFlags(t *testing.T) {
	var newest atomic.Value
	publish := func(version string) {
		newest.Store(remotetest.Repository(append(dbCharts(nil), remotetest.Chart{Name: "steady", Version: version})...))
	}
	publish("1.0.0")
	server := remotetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { newest.Load().(http.Handler).ServeHTTP(w, r) }))
	u := newUpgrade(t, strings.NewReplacer(), underFlux(fluxSource("HelmRepository", "charts", "{url: '"+server+"'}")+helmRelease("db", fromRepository)+
		helmRelease("steady", strings.NewReplacer("db", "steady", "VERSION", "1.x").Replace(fromRepository))))

	u.run(2, "fetch", "--allow-host", "https://ghcr.io")
	u.run(2, "fetch", "--allow-host", "")
	u.says(u.run(1, "fetch", "--strict", "--allow-host", "charts.example.com"), "failed  chart "+server+"/db 2.0.0: ")
	u.says(u.run(0, "check"), "fetch failed: ", "--allow-host", "could not be downloaded. Run `gitopsvet fetch --changed`")

	if got, want := u.run(0, "fetch", "--changed"), fmt.Sprintf("fetched chart %[1]s/db 1.0.0\nfetched chart %[1]s/db 2.0.0\n", server); got != want {
		t.Errorf("--changed printed\n%swant\n%s", got, want)
	}
	u.says(u.run(0, "fetch", "--allow-host", "127.0.0.1"), "steady 1.x (1.0.0)")
	publish("1.1.0")
	if got := u.run(0, "fetch"); got != "" {
		t.Errorf("a range was resolved again:\n%s", got)
	}
	if got, want := u.run(0, "fetch", "--update"), "fetched chart "+server+"/steady 1.x (1.1.0)\n"; got != want {
		t.Errorf("--update printed\n%swant\n%s", got, want)
	}
	u.says(u.run(0, "fetch", "--refresh"), "steady 1.x (1.1.0)", "db 1.0.0")
}

func TestWhatIsMissingIsAnErrorUntilItIsPublished(t *testing.T) {
	var current atomic.Pointer[http.Handler]
	publish := func(charts ...remotetest.Chart) {
		handler, _ := remotetest.Registry(t, charts...)
		current.Store(&handler)
	}
	host := strings.TrimPrefix(remotetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/steady/") {
			t.Errorf("%s is not added by the change", r.URL.Path)
		}
		(*current.Load()).ServeHTTP(w, r)
	})), "http://")
	u := newUpgrade(t, strings.NewReplacer("HOST", host), underFlux(
		fluxSource("HelmRepository", "charts", "{type: oci, url: 'oci://HOST/charts'}")+helmRelease("db", fromRepository)+`---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default}
spec: {containers: [{name: a, image: "HOST/charts/web:VERSION"}, {name: b, image: "HOST/steady/proxy:1"}]}
`))
	charts := dbCharts(nil)
	publish(charts[0])
	u.says(u.run(1, "fetch", "--strict"), "missing chart oci://"+host+"/charts/db 2.0.0: ")
	u.says(u.run(1, "check"), "missing-artifact", "the newest is 1.0.0")
	publish(charts...)
	u.run(0, "fetch", "--strict")
	u.run(0, "check")

	u.says(u.run(0, "fetch", "--images"), "missing image "+host+"/charts/web:2.0.0: ")
	u.says(u.run(1, "check"), "Pod default/web will not start")
	publish(remotetest.Chart{Name: "web", Version: "2.0.0"})
	u.says(u.run(0, "fetch"), "found   image")
	u.run(0, "check")
}

func TestAKilledFetchLeavesTheCacheValid(t *testing.T) {
	repository := remotetest.Repository(dbCharts(fileSet{"templates/job.yaml": job("{{ .Chart.Version }}")})...)
	var stalled atomic.Bool
	halfway := make(chan struct{})
	server := remotetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/db-2.0.0.tgz" || stalled.Swap(true) {
			repository.ServeHTTP(w, r)
			return
		}
		fmt.Fprint(w, "\x1f\x8b")
		w.(http.Flusher).Flush()
		close(halfway)
		<-r.Context().Done()
	}))
	u := newUpgrade(t, strings.NewReplacer(), underFlux(fluxSource("HelmRepository", "charts", "{url: '"+server+"'}")+helmRelease("db", fromRepository)))
	fetch := u.command("fetch")
	if err := fetch.Start(); err != nil {
		t.Fatal(err)
	}
	<-halfway
	_, _ = fetch.Process.Kill(), fetch.Wait()
	u.says(u.run(0, "check"), "gitopsvet --fetch")
	u.run(0, "fetch", "--strict")
	u.says(u.run(1, "check"), "immutable-change", "db/templates/job.yaml")
}
