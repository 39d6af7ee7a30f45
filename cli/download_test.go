package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
)

// fetching runs a command with --fetch, and returns stdout and stderr together.
func (u upgrade) fetching(code int, env []string, args ...string) string {
	u.t.Helper()
	cmd := u.command(append(args, "--fetch")...)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		u.t.Fatalf("%s: %v, want exit %d\n%s", args, err, code, out)
	}
	return string(out)
}

func (u upgrade) omits(output string, texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		if strings.Contains(output, text) {
			u.t.Errorf("the output has %q:\n%s", text, output)
		}
	}
}

func releaseOf(chart, version string) string {
	return helmRelease(chart, strings.NewReplacer("db", chart, "VERSION", version).Replace(fromRepository))
}

func chartsAt(url string) string { return fluxSource("HelmRepository", "charts", "{url: '"+url+"'}") }

var (
	asIs     = strings.NewReplacer()
	ciJob    = []string{"CI=true"}
	jobChart = dbCharts(fileSet{"templates/job.yaml": job("{{ .Chart.Version }}")})
)

func TestFetchFlagTakesWhatTheChangeTouches(t *testing.T) {
	var connections atomic.Int32
	server := "http://" + countConnections(t, remotetest.Repository(jobChart...), &connections)
	repo := underFlux(chartsAt(server) + releaseOf("db", "VERSION") + releaseOf("steady", "1.0.0"))
	for _, test := range []struct {
		args []string
		code int
		want string
	}{
		{nil, 1, "immutable-change"}, {[]string{"check"}, 1, "immutable-change"},
		{[]string{"plan"}, 0, "migrate"}, {[]string{"diff"}, 0, "migrate:2.0.0"},
	} {
		u := newUpgrade(t, asIs, repo)
		output := u.fetching(test.code, nil, test.args...)
		u.says(output, test.want, "fetched chart "+server+"/db 1.0.0", "fetched chart "+server+"/db 2.0.0")
		u.omits(output, server+"/steady")
		connections.Store(0)
		u.omits(u.fetching(test.code, nil, test.args...), "Fetching")
		if connections.Load() > 0 {
			t.Errorf("%s: a second run used the network", test.args)
		}
	}
	u := newUpgrade(t, asIs, repo)
	u.run(0, "--fetch", "--fetch=false")
	u.run(2, "--images")
	u.says(u.fetching(1, nil, "--all"), server+"/steady")
}

func TestFetchFlagFollowsNestedSources(t *testing.T) {
	charts := remotetest.Serve(t, remotetest.Repository(jobChart...))
	files := remotetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, chartsAt(charts)+releaseOf("db", r.URL.Query().Get("ref")))
	}))
	repo := underFlux(fluxKustomization("db", "db", "flux-system"))
	repo["db/kustomization.yaml"] = "resources: ['" + files + "/files/db/install?ref=VERSION']"
	u := newUpgrade(t, asIs, repo)
	u.says(u.fetching(1, ciJob), "immutable-change")
}

func TestFetchFlagFindsTheChartWithTheCRD(t *testing.T) {
	crd := fileSet{"crds/crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.store.example}
spec:
  group: store.example
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}
`}
	cache := func(size string) string {
		return "{apiVersion: store.example/v1, kind: Cache, metadata: {name: a, namespace: flux-system}, spec: {size: " + size + "}}"
	}
	for operator, takesOthers := range map[string]bool{"store-operator": false, "platform": true} {
		server := remotetest.Serve(t, remotetest.Repository(
			remotetest.Chart{Name: operator, Version: "1.0.0", Files: crd}, remotetest.Chart{Name: "steady", Version: "1.0.0"}))
		u := newUpgrade(t, asIs, underFlux(chartsAt(server)+releaseOf(operator, "1.0.0")+releaseOf("steady", "1.0.0")))
		u.write("base/clusters/prod/cache.yaml", cache("1"))
		u.write("head/clusters/prod/cache.yaml", cache("large"))
		output := u.fetching(1, nil)
		u.says(output, "invalid-object")
		if strings.Contains(output, server+"/steady") != takesOthers {
			t.Errorf("with the CRD in %s:\n%s", operator, output)
		}
	}
}

func TestFetchFlagFindsTheChartThatUsesADeletedSecret(t *testing.T) {
	server := remotetest.Serve(t, remotetest.Repository(dbCharts(fileSet{"templates/pod.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: db},
  spec: {containers: [{name: db, image: db, envFrom: [{secretRef: {name: login}}]}]}}`})...))
	u := newUpgrade(t, asIs, underFlux(chartsAt(server)+releaseOf("db", "1.0.0")))
	u.write("base/clusters/prod/login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: flux-system}}")
	u.says(u.fetching(1, nil), "Secret flux-system/login")
}

func TestFetchFlagGoesOnWithoutANetwork(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(nil)
	closed.Close()
	for reason, server := range map[string]string{"refused": closed.URL, "does not answer": remotetest.Silent(t)} {
		u := newUpgrade(t, asIs, underFlux(chartsAt(server)+releaseOf("db", "VERSION")))
		output := u.fetching(0, nil)
		u.says(output, reason, "Fetched 0 of 2")
		u.omits(output, "would close")
		u.omits(u.run(0, "--format", "json"), `"fetchable": true`)
	}
	u := newUpgrade(t, asIs, underFlux(chartsAt(closed.URL)+releaseOf("db", "VERSION")))
	u.write("cache", "a file where the folder should be")
	u.says(u.fetching(0, nil), "can't write to the cache")
}

func TestFetchFlagResolvesARangeAgain(t *testing.T) {
	var newest atomic.Value
	publish := func(version string) {
		newest.Store(remotetest.Repository(remotetest.Chart{Name: "db", Version: version}))
	}
	server := remotetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { newest.Load().(http.Handler).ServeHTTP(w, r) }))
	u := newUpgrade(t, asIs, underFlux(chartsAt(server)+releaseOf("db", "1.x")+"  releaseName: db\n  timeout: VERSIONs\n"))
	publish("1.0.0")
	u.says(u.fetching(0, nil, "plan"), "(1.0.0)")
	publish("1.1.0")
	u.omits(u.fetching(0, nil, "plan"), "(1.1.0)")
	u.says(u.fetching(0, ciJob, "plan"), "(1.1.0)")

	publish("1.2.0")
	records, _ := filepath.Glob(filepath.Join(u.dir, "cache/remote/sources/*"))
	for _, record := range records {
		if err := os.Chtimes(record, time.Time{}, time.Now().Add(-2*maxLocalAge)); err != nil {
			t.Fatal(err)
		}
	}
	u.says(u.fetching(0, nil, "plan"), "(1.2.0)")
}

func TestInCIOnlyBaseNamesPrivateHosts(t *testing.T) {
	var connections atomic.Int32
	known := remotetest.Serve(t, remotetest.Repository(jobChart...))
	added := countConnections(t, remotetest.Repository(jobChart...), &connections)
	bump := func() upgrade { return newUpgrade(t, asIs, underFlux(chartsAt(known)+releaseOf("db", "VERSION"))) }

	// Base's dependency is in the cache already, and so is no gap that would show its host.
	wrapper := newUpgrade(t, asIs, underArgo(fileSet{
		"db/Chart.yaml": "{apiVersion: v2, name: wrapper, version: 1.0.0, dependencies: [{name: db, version: VERSION, repository: '" + known + "'}]}",
	}))
	warm := wrapper.command()
	warm.Args = []string{"gitopsvet", "fetch", "--base-dir", "base", "base"}
	if out, err := warm.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wrapper.says(wrapper.fetching(1, ciJob), "immutable-change")

	moved, mirrored, catalog := bump(), bump(), bump()
	moved.write("head/clusters/prod/db.yaml", chartsAt("http://"+added)+releaseOf("db", "2.0.0"))
	mirrored.write("head/.gitopsvet.yaml", "repos: ["+ownURL+", 'http://"+added+"/a.git']\nmirrors: {'"+known+"': 'http://"+added+"'}")
	catalog.write("head/.gitopsvet.yaml", "repos: ["+ownURL+"]\nschemas: ['http://"+added+"/{{.ResourceKind}}.json']")
	catalog.write("head/clusters/prod/a.yaml", "{apiVersion: store.example/v1, kind: Cache, metadata: {name: a, namespace: a}}")
	for _, u := range []upgrade{moved, mirrored, catalog} {
		u.says(u.fetching(0, ciJob, "plan"), added+" is a private address")
	}
	if n := connections.Load(); n > 0 {
		t.Errorf("%d connections reached a host that only the change names", n)
	}
	moved.says(moved.fetching(1, ciJob, "--allow-host", added), "immutable-change")
	mirrored.says(mirrored.fetching(1, nil), "immutable-change")
}

func TestFluxCannotFollowAnOCILink(t *testing.T) {
	handler, _ := remotetest.Registry(t, dbCharts(nil)...)
	registry := strings.Replace(remotetest.Serve(t, handler), "http", "oci", 1)
	index := remotetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "entries: {db: [{version: 1.0.0, urls: ['%[1]s/charts/db:1.0.0']}, {version: 2.0.0, urls: ['%[1]s/charts/db:2.0.0']}]}", registry)
	}))
	wrapper := "{apiVersion: v2, name: wrapper, version: VERSION, dependencies: [{name: db, version: VERSION, repository: '" + index + "'}]}"
	dependency := underFlux(helmRelease("db", "chart: {spec: {chart: db, sourceRef: {kind: GitRepository, name: flux-system}}}"))
	dependency["db/Chart.yaml"] = wrapper
	for _, repo := range []fileSet{underFlux(chartsAt(index) + releaseOf("db", "VERSION")), dependency} {
		u := newUpgrade(t, asIs, repo)
		u.says(u.fetching(1, nil), "Flux can't follow", "type: oci")
	}
	newUpgrade(t, asIs, underArgo(fileSet{"db/Chart.yaml": wrapper})).fetching(0, nil)
	newUpgrade(t, asIs, underFlux(chartsAt(index)+releaseOf("db", "1.0.0")+"  values: {a: VERSION}\n")).fetching(0, nil)
}

func TestAChartThatIsHiddenAtBaseTooIsNotMissing(t *testing.T) {
	handler, _ := remotetest.Registry(t)
	host := strings.TrimPrefix(remotetest.Serve(t, handler), "http://")
	u := newUpgrade(t, asIs, underArgo(fileSet{"apps/db.yaml": argoApplication("{repoURL: '" + host + "/charts', chart: db, targetRevision: VERSION}")}))
	u.omits(u.fetching(0, nil), "missing-artifact")
}

func TestFluxAddsToAChartsVersion(t *testing.T) {
	handler, _ := remotetest.Registry(t, dbCharts(fileSet{
		"values.yaml":       "",
		"templates/cm.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: db, labels: {version: "{{ .Chart.Version }}"}}}`,
	})...)
	registry := strings.Replace(remotetest.Serve(t, handler), "http", "oci", 1) + "/charts"
	repository := fluxSource("HelmRepository", "charts", "{type: oci, url: '"+registry+"'}")
	byRef := fluxSource("OCIRepository", "db", "{url: '"+registry+"/db', ref: {tag: 1.0.0}}") + helmRelease("db", "chartRef: {kind: OCIRepository, name: db}")
	withFlag := func(flag string) string {
		return `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helm-controller, namespace: flux-system}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: manager, image: a, args: ["` + flag + `"]}]}}
`
	}
	const gate = "--feature-gates=DisableChartDigestTracking=true"
	gateInValues := helmRelease("flux-instance", "chartRef: {kind: OCIRepository, name: flux}\n  valuesFrom: [{kind: ConfigMap, name: flux}]") +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: flux, namespace: flux-system}, data: {values.yaml: 'instance: {kustomize: {patches: [{patch: " + gate + "}]}}'}}\n"
	withSpec := func(field string) string {
		return repository + strings.Replace(releaseOf("db", "1.0.0"), "chart: db", "chart: db, "+field, 1)
	}
	for name, test := range map[string]struct{ both, head, want string }{
		"chartRef":                     {withFlag("--log-level=info"), byRef, "error"},
		"chartRef, flags outside git":  {"", byRef, "warning"},
		"chartRef, gate":               {withFlag(gate), byRef, ""},
		"chartRef, gate in values":     {gateInValues, byRef, ""},
		"valuesFiles":                  {"", withSpec("valuesFiles: [values.yaml]"), "error"},
		"Revision in a HelmRepository": {"", withSpec("reconcileStrategy: Revision"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUpgrade(t, asIs, underFlux(test.both))
			u.write("base/clusters/prod/release.yaml", repository+releaseOf("db", "1.0.0"))
			u.write("head/clusters/prod/release.yaml", test.head)
			u.fetching(0, nil, "plan")
			got := ""
			for _, finding := range u.findings() {
				if finding.Rule == "invalid-object" && strings.Contains(finding.Message, "ConfigMap") {
					got = finding.Severity
				}
			}
			if got != test.want {
				t.Errorf("invalid-object is %q, want %q", got, test.want)
			}
		})
	}
}

func (u upgrade) findings() []struct{ Rule, Severity, Message string } {
	u.t.Helper()
	var report struct {
		Findings []struct{ Rule, Severity, Message string }
	}
	if err := json.Unmarshal([]byte(u.run(0, "--fail-on", "never", "--format", "json")), &report); err != nil {
		u.t.Fatal(err)
	}
	return report.Findings
}
