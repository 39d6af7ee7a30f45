package lab

import (
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // The flaw that gosec means was fixed in Go 1.6.3.
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
)

// serveGit serves the repositories in a folder over HTTP, on loopback.
func serveGit(dir string) (*httptest.Server, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.TransferEncoding = nil // the handler refuses a chunked request, although git reads one well
		backend.ServeHTTP(w, r)
	})), nil
}

var urlStart = regexp.MustCompile(`^(\w+://)?(\w+@)?`)

// spellings returns a pattern that matches a repository's URL in its HTTPS and SSH forms.
func spellings(url string) *regexp.Regexp {
	hostAndPath := strings.TrimSuffix(urlStart.ReplaceAllString(url, ""), ".git")
	host, path, _ := strings.Cut(strings.Replace(hostAndPath, ":", "/", 1), "/")
	host, path = regexp.QuoteMeta(host), regexp.QuoteMeta(path)
	return regexp.MustCompile(`(https://|ssh://git@|git@)` + host + `[/:]` + path + `(\.git)?\b`)
}
