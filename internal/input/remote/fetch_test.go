package remote

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm/helmtest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var serve = remotetest.Serve

// TestMain keeps the user's own logins out of the tests.
func TestMain(m *testing.M) {
	for _, name := range []string{"HELM_REPOSITORY_CONFIG", "HELM_REGISTRY_CONFIG", "DOCKER_CONFIG", "GIT_CONFIG_GLOBAL"} {
		_ = os.Setenv(name, filepath.Join(os.TempDir(), "gitopsvet-no-such-settings"))
	}
	m.Run()
}

func versions(names ...string) []remotetest.Chart {
	var charts []remotetest.Chart
	for _, name := range names {
		charts = append(charts, remotetest.Chart{Name: "db", Version: name, Files: map[string]string{"says": name}})
	}
	return charts
}

func chart(url, version string) repograph.Remote {
	return repograph.Remote{Kind: repograph.RemoteChart, URL: url, Name: "db", Version: version}
}

func gitAt(server, ref string) repograph.Remote {
	return repograph.Remote{Kind: repograph.RemoteGit, URL: server + "/acme/shared.git", Version: ref}
}

func oci(server string) string { return strings.Replace(server, "http://", ociScheme, 1) + "/charts" }

func gitServer(t *testing.T) (http.Handler, []string) {
	t.Helper()
	var commits []remotetest.Commit
	for _, tag := range []string{"v1.0.0", "v1.1.0", "v2.0.0"} {
		commits = append(commits, remotetest.Commit{Tag: tag, Files: map[string]string{"says": tag}})
	}
	return remotetest.Git(t, commits...)
}

func fetchInto(t *testing.T, dir string, sources ...repograph.Remote) {
	t.Helper()
	if _, err := NewFetcher(NewStore(dir), Options{}).Fetch(t.Context(), sources, func(Result) {}); err != nil {
		t.Error(err)
	}
}

// says returns what a later run finds in a source's last file, or else its reason for the gap.
func says(dir string, source repograph.Remote) string {
	files, err := NewStore(dir).Open(source)
	if err != nil {
		return err.Error()
	}
	data, _ := files.ReadFile(files.Files()[len(files.Files())-1].Path)
	return string(data)
}

// expect fetches all the sources at once, and looks for a text in what each then says.
func expect(t *testing.T, options Options, want map[repograph.Remote]string) {
	t.Helper()
	expectOf(t, NewFetcher(NewStore(t.TempDir()), options), want)
}

func expectOf(t *testing.T, fetcher *Fetcher, want map[repograph.Remote]string) {
	t.Helper()
	if _, err := fetcher.Fetch(t.Context(), slices.Collect(maps.Keys(want)), func(Result) {}); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Dir(fetcher.store.dir)
	for source, text := range want {
		if got := says(dir, source); !strings.Contains(got, text) {
			t.Errorf("%s says %q, want %q", Describe(source), got, text)
		}
	}
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }
}

// except answers the paths that hold some text with another handler.
func except(normal http.Handler, text string, other http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, text) {
			other(w, r)
		} else {
			normal.ServeHTTP(w, r)
		}
	}
}

func redirectTo(server string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, server+r.URL.RequestURI(), http.StatusFound)
	}
}

func private(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}
}

func TestVersions(t *testing.T) {
	charts := versions("1.0.0", "1.2.0", "1.3.0-rc.1", "2.0.0+build")
	repository := serve(t, remotetest.Repository(charts...))
	handler, digests := remotetest.Registry(t, charts...)
	registry := oci(serve(t, handler))
	handler, commits := gitServer(t)
	git := serve(t, handler)
	want := map[repograph.Remote]string{
		chart(registry, digests[1]):                                            "1.2.0",
		chart(strings.TrimPrefix(registry, ociScheme), "1.0.0"):                "1.0.0",
		{Kind: repograph.RemoteChart, URL: registry + "/db", Version: "1.2.0"}: "1.2.0",
		{Kind: repograph.RemoteFile, URL: serve(t, answer("a file"))}:          "a file",
		gitAt(git, ""):             "v2.0.0",
		gitAt(git, "main"):         "v2.0.0",
		gitAt(git, "v1.0.0"):       "v1.0.0",
		gitAt(git, ">=1.0.0 <2"):   "v1.1.0",
		gitAt(git, "1.x"):          "v1.1.0",
		gitAt(git, commits[1]):     "v1.1.0",
		gitAt(git, commits[0][:9]): "v1.0.0",
		gitAt(git, "gone"):         "no such branch or tag",
		gitAt(git, "--help"):       "its ref is not a branch",
	}
	for version, text := range map[string]string{
		"1.0.0": "1.0.0", "1.x": "1.2.0", "^1.0.0-0": "1.3.0-rc.1", "": "2.0.0+build", "2.0.0+build": "2.0.0+build",
		"3.0.0": "it does not exist",
	} {
		want[chart(repository, version)], want[chart(registry, version)] = text, text
	}
	expect(t, Options{}, want)
}

func TestBadSourcesStayGapsAndTheOthersArrive(t *testing.T) {
	charts := versions("1.0.0")
	repository := remotetest.Repository(charts...)
	registry, _ := remotetest.Registry(t, charts...)
	git, _ := gitServer(t)
	archiveAs := func(other http.HandlerFunc) repograph.Remote {
		return chart(serve(t, except(repository, ".tgz", other)), "1.0.0")
	}
	served := func(files map[string]string) repograph.Remote {
		return chart(serve(t, remotetest.Repository(remotetest.Chart{Name: "db", Version: "1.0.0", Files: files})), "")
	}
	length := func(n int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", fmt.Sprint(n)) }
	}
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	}
	hangUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	repacked := answer(string(helmtest.Archive("db", map[string]string{"Chart.yaml": "repacked"})))
	expect(t, Options{}, map[repograph.Remote]string{
		chart(serve(t, repository), ""):                              "1.0.0",
		chart(hangUp, ""):                                            "fetch failed: index.yaml: ",
		gitAt(hangUp, ""):                                            "fetch failed: git: ",
		chart(serve(t, private(repository)), ""):                     "401 Unauthorized: it may be private",
		chart(oci(serve(t, private(registry))), ""):                  "401 Unauthorized: it may be private",
		gitAt(serve(t, private(git)), ""):                            "it may be private",
		chart(serve(t, answer("<html>")), ""):                        "not a chart repository's index",
		archiveAs(length(1000)):                                      "cut short",
		archiveAs(length(maxArchive + 1)):                            "larger than 32 MiB",
		archiveAs(endless):                                           "larger than 32 MiB",
		archiveAs(repacked):                                          "repacked",
		served(map[string]string{"../../../out": ""}):                "illegally references parent directory",
		served(map[string]string{"big": strings.Repeat(" ", 6<<20)}): "larger than the maximum",
		chart(oci(serve(t, except(registry, "/blobs/", answer(strings.Repeat("x", len(charts[0].Archive())))))), "1.0.0"): "mismatched digest",
		{Kind: repograph.RemoteGit, URL: "file://" + t.TempDir()}:                                                         "not an https, http, ssh or git address",
		{Kind: repograph.RemoteGit, URL: "--version"}:                                                                     "not an https, http, ssh or git address",
		{Kind: repograph.RemoteFile, URL: "file:///" + t.TempDir()}:                                                       "unsupported protocol",
	})
}

func TestMirrored(t *testing.T) {
	mirrors := map[string]string{"https://a.example/": "https://m.example/a/", "https://a.example/x": "https://m.example/x"}
	for address, want := range map[string]string{
		"https://a.example":       "https://m.example/a",
		"https://a.example/xy":    "https://m.example/a/xy",
		"https://a.example/x/y":   "https://m.example/x/y",
		"https://a.example/x.git": "https://m.example/x.git",
		"https://a.example.org":   "https://a.example.org",
	} {
		if got := mirrored(mirrors, address); got != want {
			t.Errorf("%s is mirrored at %s, want %s", address, got, want)
		}
	}
}

func TestMirrorsServeEveryKind(t *testing.T) {
	registry, _ := remotetest.Registry(t, versions("1.0.0")...)
	git, _ := gitServer(t)
	origin := serve(t, http.NotFoundHandler())
	expect(t, Options{Mirrors: map[string]string{
		origin + "/index": serve(t, remotetest.Repository(versions("1.1.0")...)),
		origin + "/moved": oci(serve(t, registry)),
		oci(origin):       serve(t, registry) + "/charts",
		origin + "/git":   serve(t, git),
	}}, map[repograph.Remote]string{
		chart(origin+"/index/", ""): "1.1.0", chart(origin+"/moved", ""): "1.0.0", chart(oci(origin), ""): "1.0.0", gitAt(origin+"/git", ""): "v2.0.0",
	})
}

func TestAllowHostsHoldsOnEveryRequest(t *testing.T) {
	outside := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	repository := remotetest.Repository(versions("1.0.0")...)
	var allowed []string
	inside := func(handler http.Handler) string {
		url := serve(t, handler)
		allowed = append(allowed, strings.TrimPrefix(url, "http://"))
		return url
	}
	tokenFromOutside := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+outside+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
	const refused = "not among the hosts of --allow-host"
	mirroredOut := inside(repository)
	want := map[repograph.Remote]string{
		chart(inside(repository), ""): "1.0.0",
		chart(outside, ""):            refused,
		chart(mirroredOut, ""):        refused,
		chart(oci(outside), ""):       refused,
		gitAt(outside, ""):            refused,
		chart(inside(except(repository, ".tgz", redirectTo(outside))), ""): refused,
		chart(oci(inside(http.HandlerFunc(tokenFromOutside))), "1.0.0"):    refused,
		gitAt(inside(redirectTo(outside)), ""):                             refused,
	}
	expect(t, Options{AllowHosts: allowed, Mirrors: map[string]string{mirroredOut: outside}}, want)
}

func TestAllowList(t *testing.T) {
	list := allowList{"ghcr.io", "*.example.org", "git.example.com:22"}
	for address, want := range map[string]bool{
		"https://GHCR.io:8443": true, "https://a.b.example.org": true, "ssh://git@git.example.com": true,
		"https://example.org": false, "https://git.example.com": false, "https://ghcr.io@example.net": false, "https://ghcr.io.example.net": false,
	} {
		if parsed, _ := url.Parse(address); (list.check(parsed) == nil) != want {
			t.Errorf("%s: allowed is %v, want %v", address, !want, want)
		}
	}
}

func setting(t *testing.T, variable, name, content string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, cmp.Or(name, "file")), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if name == "" {
		dir = filepath.Join(dir, "file")
	}
	t.Setenv(variable, dir)
}

func TestLoginsGoOnlyToTheirHost(t *testing.T) {
	charts := versions("1.0.0")
	repository := remotetest.Repository(charts...)
	registry, _ := remotetest.Registry(t, charts...)
	gitHandler, _ := gitServer(t)
	public := func(handler http.Handler) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Errorf("%s was sent a login", r.URL)
			}
			handler.ServeHTTP(w, r)
		}))
	}
	secure := httptest.NewTLSServer(private(except(repository, ".tgz", redirectTo(public(repository)))))
	defer secure.Close()
	setting(t, "AUTHORITY", "", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	setting(t, "HELM_REPOSITORY_CONFIG", "", fmt.Sprintf(
		"repositories: [{name: own, url: %q, username: me, password: hunter2, caFile: %q}]", secure.URL+"/", os.Getenv("AUTHORITY")))
	registryLoggedIn := func(variable, name string) string {
		server := serve(t, private(except(registry, "/blobs/", redirectTo(public(registry)))))
		setting(t, variable, name, fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`,
			strings.TrimPrefix(server, "http://"), base64.StdEncoding.EncodeToString([]byte("me:hunter2"))))
		return oci(server)
	}
	git := serve(t, private(gitHandler))
	setting(t, "GIT_CONFIG_GLOBAL", "", fmt.Sprintf("[credential %q]\nhelper = \"!f() { echo username=me; echo password=hunter2; }; f\"\n", git))
	expect(t, Options{}, map[repograph.Remote]string{
		chart(secure.URL, ""): "1.0.0",
		chart(registryLoggedIn("HELM_REGISTRY_CONFIG", ""), ""):     "1.0.0",
		chart(registryLoggedIn("DOCKER_CONFIG", "config.json"), ""): "1.0.0",
		gitAt(git, ""):                         "v2.0.0",
		chart(public(repository), ""):          "1.0.0",
		chart(oci(public(registry)), ""):       "1.0.0",
		gitAt(public(private(gitHandler)), ""): "it may be private",
	})
}

func TestAPasswordInAURLIsNotKept(t *testing.T) {
	source := chart(strings.Replace(serve(t, http.NotFoundHandler()), "://", "://me:hunter2@", 1), "")
	dir := t.TempDir()
	fetchInto(t, dir, source)
	if got := Describe(source) + says(dir, source); !strings.Contains(got, "404") || strings.Contains(got, "hunter2") {
		t.Errorf("it says %q", got)
	}
}

func TestAFailureKeepsTheEarlierDownload(t *testing.T) {
	var down atomic.Bool
	repository := remotetest.Repository(versions("1.0.0")...)
	source := chart(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Swap(down.Load() || strings.HasSuffix(r.URL.Path, ".tgz")) {
			http.NotFound(w, r)
			return
		}
		repository.ServeHTTP(w, r)
	})), "1.x")
	dir := t.TempDir()
	fetchInto(t, dir, source)
	fetchInto(t, dir, source)
	if got := says(dir, source); got != "1.0.0" {
		t.Errorf("it says %q", got)
	}
}

func TestADamagedDownloadIsAGapUntilTheNextFetch(t *testing.T) {
	source, dir := chart(serve(t, remotetest.Repository(versions("1.0.0")...)), ""), t.TempDir()
	fetchInto(t, dir, source)
	store := NewStore(dir)
	if err := os.Truncate(store.contentPath(store.entry(source).SHA256), 40); err != nil {
		t.Fatal(err)
	}
	damaged := NewStore(dir).Digest(source)
	if got := says(dir, source); got != errDamaged.Error() {
		t.Errorf("when damaged it says %q", got)
	}
	fetchInto(t, dir, source)
	if got := says(dir, source); got != "1.0.0" || NewStore(dir).Digest(source) == damaged {
		t.Errorf("when repaired it says %q, with the digest %s", got, damaged)
	}
}

func TestAnInterruptedFetchLeavesNoTrace(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	source := chart(serve(t, except(remotetest.Repository(versions("1.0.0")...), ".tgz", func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})), "")
	dir := t.TempDir()
	if _, err := NewFetcher(NewStore(dir), Options{}).Fetch(ctx, []repograph.Remote{source}, func(Result) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	if got := says(dir, source); got != tree.ErrNotFetched.Error() {
		t.Errorf("it says %q", got)
	}
}

func TestConcurrentFetchesAndReads(t *testing.T) {
	source, dir := chart(serve(t, remotetest.Repository(versions("1.0.0")...)), ""), t.TempDir()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 5 {
				fetchInto(t, dir, source)
				if got := says(dir, source); got != "1.0.0" {
					t.Errorf("it says %q", got)
				}
			}
		})
	}
	group.Wait()
}
