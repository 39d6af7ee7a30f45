// Package remotetest serves charts and git repositories on loopback, for tests.
package remotetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // git's own server is a CGI program
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/render/helm/helmtest"
)

// Chart is one version of a chart. Files need not hold Chart.yaml.
type Chart struct {
	Name, Version string
	Files         map[string]string
}

// Archive packs the chart.
func (c Chart) Archive() []byte {
	files := map[string]string{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", c.Name, c.Version)}
	maps.Copy(files, c.Files)
	return helmtest.Archive(c.Name, files)
}

// Serve runs a handler until the test ends, and gives its URL.
func Serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Silent listens until the test ends and never answers, as a network that drops packets. It gives its URL.
func Silent(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return "http://" + listener.Addr().String()
}

// Repository is an HTTP chart repository, with each archive at /NAME-VERSION.tgz.
func Repository(charts ...Chart) http.Handler {
	mux := http.NewServeMux()
	entries := map[string][]map[string]any{}
	for _, chart := range charts {
		name, archive := chart.Name+"-"+chart.Version+".tgz", chart.Archive()
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
		entries[chart.Name] = append(entries[chart.Name], map[string]any{
			"name": chart.Name, "version": chart.Version, "urls": []string{name}, "digest": fmt.Sprintf("%x", sha256.Sum256(archive)),
		})
	}
	mux.HandleFunc("/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "entries": entries})
	})
	return mux
}

// Registry is an OCI registry with the charts pushed to charts/NAME. It also gives their manifests' digests.
func Registry(t *testing.T, charts ...Chart) (handler http.Handler, digests []string) {
	t.Helper()
	handler = ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(handler)
	defer server.Close()
	for _, chart := range charts {
		target, err := remote.NewRepository(server.Listener.Addr().String() + "/charts/" + chart.Name)
		must(t, err)
		target.PlainHTTP, target.Client = true, server.Client()
		config, err := oras.PushBytes(t.Context(), target, registry.ConfigMediaType, []byte("{}"))
		must(t, err)
		layer, err := oras.PushBytes(t.Context(), target, registry.ChartLayerMediaType, chart.Archive())
		must(t, err)
		manifest, err := oras.PackManifest(t.Context(), target, oras.PackManifestVersion1_0, "",
			oras.PackManifestOptions{ConfigDescriptor: &config, Layers: []ocispec.Descriptor{layer}})
		must(t, err)
		must(t, target.Tag(t.Context(), manifest, strings.ReplaceAll(chart.Version, "+", "_")))
		digests = append(digests, manifest.Digest.String())
	}
	return handler, digests
}

// Commit is some files that are added on top of the last commit, and its tag.
type Commit struct {
	Tag   string
	Files map[string]string
}

// Git is git's own HTTP server, with the commits on branch main of /acme/shared.git. It also gives their IDs.
func Git(t *testing.T, commits ...Commit) (handler http.Handler, ids []string) {
	t.Helper()
	root := t.TempDir()
	dir := filepath.Join(root, "acme", "shared.git")
	must(t, os.MkdirAll(dir, 0o700))
	run := func(args ...string) string {
		cmd := git.Command(t.Context(), dir, append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	run("init", "--initial-branch=main")
	for _, commit := range commits {
		for name, content := range commit.Files {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		run("add", ".")
		run("commit", "-m", commit.Tag)
		run("tag", "-m", commit.Tag, commit.Tag)
		ids = append(ids, run("rev-parse", "HEAD"))
	}
	return &cgi.Handler{
		Path: filepath.Join(run("--exec-path"), "git-http-backend"), Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}, ids
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
