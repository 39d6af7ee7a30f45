package remote

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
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
		named("dv", chart(repository, "1.0.0")):    {WrongName: true},
		chart(oci(registry), "9.9.9"):              {Newest: "1.2.0"},
		chart(oci(registry), ">2"):                 {Newest: "1.2.0"},
		chart(oci(registry), otherDigest):          {},
		named("dv", chart(oci(registry), "1.0.0")): {WrongName: true},
		named("dv", chart(oci(registry), ">1")):    {WrongName: true},
		gitAt(git, "v9.9.9"):                       {Newest: "v2.0.0"},
		gitAt(git, "topic"):                        {},
		gitAt(git, strings.Repeat("a", 40)):        {},
		image(registry, "db:9"):                    {},
		image(registry, "db"):                      {},
		image(registry, "db:1.0.0@"+otherDigest):   {},
		image(registry, "dv:1.0.0"):                {WrongName: true},
		image(bare404, "db:9"):                     {},

		image(registry, "db:1.0.0"):                                           nil,
		image(registry, "db:9@"+digests[0]):                                   nil,
		chart(repository, "${VERSION}"):                                       nil,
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
	fetchInto(t, dir, Options{}, slices.Collect(maps.Keys(want))...)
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
		fetchInto(t, dir, Options{}, sources...)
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
