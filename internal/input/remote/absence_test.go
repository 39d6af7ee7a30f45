package remote

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(code)
	}
}

func image(server, reference string) repograph.Remote {
	source, _ := Image(strings.TrimPrefix(server, "http://") + "/charts/" + reference)
	return source
}

func matching(match repograph.VersionMatch, source repograph.Remote) repograph.Remote {
	source.Match = match
	return source
}

func named(name string, source repograph.Remote) repograph.Remote {
	source.Name = name
	return source
}

func TestOnlyProofIsAnAbsence(t *testing.T) {
	charts := versions("1.0.0", "1.2.0")
	repositoryHandler := remotetest.Repository(charts...)
	registryHandler, digests := remotetest.Registry(t, charts...)
	gitHandler, _ := gitServer(t)
	repository, registry, git := serve(t, repositoryHandler), serve(t, registryHandler), serve(t, gitHandler)
	otherDigest := "sha256:" + strings.Repeat("0", 64)
	bare404 := serve(t, except(registryHandler, "/manifests/", status(http.StatusNotFound)))
	want := map[repograph.Remote]*AbsentError{
		chart(repository, "9.9.9"):                 {Newest: "1.2.0"},
		chart(repository, "2.x"):                   {Newest: "1.2.0"},
		named("dv", chart(repository, "1.0.0")):    {WrongName: true, MayBeHidden: true},
		chart(oci(registry), "9.9.9"):              {Newest: "1.2.0"},
		chart(oci(registry), ">2"):                 {Newest: "1.2.0"},
		chart(oci(registry), otherDigest):          {},
		named("dv", chart(oci(registry), "1.0.0")): {WrongName: true, MayBeHidden: true},
		named("dv", chart(oci(registry), ">1")):    {WrongName: true, MayBeHidden: true},
		gitAt(git, "v9.9.9"):                       {Newest: "v2.0.0"},
		gitAt(git, "topic"):                        {},
		gitAt(git, strings.Repeat("a", 40)):        {},
		image(registry, "db:9"):                    {},
		image(registry, "db"):                      {},
		image(registry, "db:1.0.0@"+otherDigest):   {},
		image(registry, "dv:1.0.0"):                {WrongName: true, MayBeHidden: true},
		image(bare404, "db:9"):                     {},

		image(registry, "db:1.0.0"):                                           nil,
		image(registry, "db:9@"+digests[0]):                                   nil,
		chart(repository, unknown.New("VERSION")):                             nil,
		gitAt(git, "main~1"):                                                  nil,
		chart(serve(t, answer("apiVersion: v1\nentries: {}")), "1.0.0"):       nil,
		chart(serve(t, except(repositoryHandler, ".tgz", http.NotFound)), ""): nil,
		{Kind: repograph.RemoteFile, URL: repository + "/a.yaml"}:             nil,
		{Kind: repograph.RemoteSchema, URL: repository + "/a.json"}:           {},
	}
	for _, code := range []int{401, 403, 404, 429, 503} {
		server := serve(t, status(code))
		want[chart(server, "9.9.9")], want[chart(oci(server), "9.9.9")] = nil, nil
		want[image(server, "db:9")] = nil
	}
	want[gitAt(serve(t, http.NotFoundHandler()), "v9")] = nil
	dir := t.TempDir()
	fetchInto(t, dir, slices.Collect(maps.Keys(want))...)
	for source, proof := range want {
		got := NewStore(dir).Absence(source)
		if got != nil && proof != nil {
			proof.Proof = got.Proof
		}
		if diff := cmp.Diff(proof, got); diff != "" {
			t.Errorf("%s says %q (-want +got):\n%s", Describe(source), says(dir, source), diff)
		}
	}
}

func TestATagIsNoRange(t *testing.T) {
	handler, _ := remotetest.Registry(t, versions("1.0", "1.0.9", "v1.1.0", "1.2.7")...)
	registry := oci(serve(t, handler))
	handler, _ = gitServer(t)
	git := serve(t, handler)
	expect(t, Options{}, map[repograph.Remote]string{
		matching(repograph.MatchName, chart(registry, "1.2")):   "does not exist",
		matching(repograph.MatchName, chart(registry, "1.1.0")): "does not exist",
		matching(repograph.MatchRange, chart(registry, "1.0")):  "1.0.9",
		matching(repograph.MatchName, gitAt(git, "v1")):         "does not exist",
		matching(repograph.MatchRange, gitAt(git, "v1")):        "v1.1.0",

		chart(registry, "1.1.0"):                                     "does not exist",
		chart(registry, "1.2"):                                       "does not exist",
		chart(registry, "1.1.x"):                                     "v1.1.0",
		gitAt(git, "1.1.0"):                                          "does not exist",
		matching(repograph.MatchRange, gitAt(git, "1.1.0")):          "v1.1.0",
		matching(repograph.MatchHelmRange, chart(registry, "1.1.x")): "which Helm does not list",
		matching(repograph.MatchHelmRange, chart(registry, "<1.2")):  "1.0.9",
		// Only an index is lenient.
		chart(serve(t, remotetest.Repository(versions("v1.1.0")...)), "1.1.0"): "v1.1.0",
	})
}

func TestGitRefs(t *testing.T) {
	var commits []remotetest.Commit
	for _, tag := range []string{"db/v1.0.0", "db/v1.1.0", "web/v1.2.0", "v1.3.0"} {
		commits = append(commits, remotetest.Commit{Tag: tag, Files: map[string]string{"says": tag}})
	}
	handler, ids := remotetest.Git(t, commits...)
	git := serve(t, handler)
	prefixed := func(version string) repograph.Remote {
		source := gitAt(git, version)
		source.TagPrefix = "db/"
		return source
	}
	expect(t, Options{}, map[repograph.Remote]string{
		prefixed("1.x"): "db/v1.1.0", prefixed("v1.0.0"): "db/v1.0.0", prefixed("v1.3.0"): "does not exist", gitAt(git, "1.x"): "v1.3.0",
		matching(repograph.MatchFullName, gitAt(git, ids[0])):     "db/v1.0.0",
		matching(repograph.MatchFullName, gitAt(git, ids[0][:8])): "must be written in full",
	})
}

func TestAnAddressIsAFileOrARepository(t *testing.T) {
	handler, _ := gitServer(t)
	const manifests = "{apiVersion: v1, kind: Namespace, metadata: {name: db}}"
	server := serve(t, except(except(handler, "/page", answer("<html>")), "/install", answer(manifests)))
	either := func(file, ref string) repograph.Remote {
		source := gitAt(server, ref)
		source.File = server + file
		return source
	}
	gone := serve(t, http.NotFoundHandler())
	expect(t, Options{}, map[repograph.Remote]string{
		either("/install?ref=v1.0.0", "v1.0.0"): manifests,
		either("/page", "v1.0.0"):               "v1.0.0",
		either("/none", "v1.1.0"):               "v1.1.0",
		either("/none", "v9"):                   "does not exist",
		{Kind: repograph.RemoteGit, URL: gone + "/a/b", File: gone + "/a/b"}: "as a file: ",
	})
}

func TestWhatNeedsALoginMayBeHidden(t *testing.T) {
	handler, _ := remotetest.Registry(t, versions("1.0.0")...)
	registry, repository := serve(t, handler), serve(t, remotetest.Repository(versions("1.0.0")...))
	loggedIn := serve(t, handler)
	setting(t, "HELM_REGISTRY_CONFIG", "", fmt.Sprintf(`{"auths": {%q: {"auth": "bWU6aHVudGVyMg=="}}}`, strings.TrimPrefix(loggedIn, "http://")))
	want := map[repograph.Remote]string{}
	for source, text := range map[repograph.Remote]string{
		named("secret", chart(oci(registry), "1.0.0")): "may be private",
		named("secret", chart(repository, "1.0.0")):    "may be private",
		named("secret", chart(oci(loggedIn), "1.0.0")): "does not exist",
		image(registry, "secret:1"):                    tree.ErrNotFetched.Error(),
		// A server that shows other versions hides nothing.
		chart(oci(registry), "2.0.0"): "does not exist",
		chart(repository, "2.0.0"):    "does not exist",
		image(registry, "db:2"):       "does not exist",
	} {
		source.NeedsLogin = true
		want[source] = text
	}
	expect(t, Options{}, want)
}

func TestAnIndexThatMayBeCutShortProvesNothing(t *testing.T) {
	// The end of this answer is only the end of the connection.
	unmarked := func(index string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Transfer-Encoding", "identity")
			fmt.Fprint(w, index)
		}))
	}
	const start = "entries:\n  db:\n  - version: 2.0.0\n"
	expect(t, Options{}, map[repograph.Remote]string{
		chart(unmarked(start), "1.0.0"):                                     "may have been cut short",
		named("web", chart(unmarked(start), "1.0.0")):                       "may have been cut short",
		chart(unmarked(start+"generated: 2026-01-01T00:00:00Z\n"), "1.0.0"): "does not exist",
		chart(serve(t, answer(start)), "1.0.0"):                             "does not exist",
	})
}

func TestALaterAnswerReplacesAProof(t *testing.T) {
	before, _ := remotetest.Registry(t, versions("1.0.0")...)
	after, _ := remotetest.Registry(t, versions("1.0.0", "2.0.0")...)
	var current atomic.Pointer[http.Handler]
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*current.Load()).ServeHTTP(w, r)
	}))
	sources, dir := []repograph.Remote{chart(oci(server), "2.0.0"), image(server, "db:2.0.0")}, t.TempDir()
	for i, handler := range []http.Handler{before, status(http.StatusTooManyRequests), before, after} {
		current.Store(&handler)
		fetchInto(t, dir, sources...)
		store, missing := NewStore(dir), i%2 == 0
		if (store.Absence(sources[0]) != nil) != missing || store.HasMissingImages() != missing {
			t.Errorf("after fetch %d the chart says %q; want missing to be %v", i, says(dir, sources[0]), missing)
		}
	}
}

func TestImage(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for written, want := range map[string]string{
		"nginx":                           "docker.io/library/nginx:latest",
		"nginx:1.2":                       "docker.io/library/nginx:1.2",
		"index.docker.io/acme/web:v1":     "docker.io/acme/web:v1",
		"localhost/web":                   "localhost/web:latest",
		"example.com:5000/a/b:1" + digest: "example.com:5000/a/b" + digest,
		"":                                "",
		"web:${TAG}":                      "",
		"IMAGE":                           "",
	} {
		source, ok := Image(written)
		if ok != (want != "") || ok && imageReference(source) != want {
			t.Errorf("%q is %+v, %v; want %q", written, source, ok, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{"25": 25 * time.Second, "3600": -1} {
		response := &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {header}}}
		if got, err := (retryPolicy{}).Retry(0, response, nil); got != want || err != nil {
			t.Errorf("Retry-After: %s waits %v, %v; want %v", header, got, err, want)
		}
	}
}
