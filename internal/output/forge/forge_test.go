package forge

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/output/forge/forgetest"
)

var (
	blocking = Review{Markdown: "## 1 problem\n"}
	clean    = Review{Markdown: "## no problems\n", Clean: true}
)

// connect returns a client that records its waits instead of sleeping.
func connect(t *testing.T, server *forgetest.Server, token string) (*client, *[]time.Duration) {
	t.Helper()
	pr, err := ParseURL(server.Page, "")
	if err != nil {
		t.Fatal(err)
	}
	client, err := newClient(pr, func(string) string { return token })
	if err != nil {
		t.Fatal(err)
	}
	waits := new([]time.Duration)
	client.sleep = func(_ context.Context, wait time.Duration) error { *waits = append(*waits, wait); return nil }
	return client, waits
}

func publish(t *testing.T, server *forgetest.Server, review Review, want Outcome) {
	t.Helper()
	client, _ := connect(t, server, forgetest.Token)
	if got, err := client.publish(t.Context(), review); err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func eachForge(t *testing.T, test func(*testing.T, *forgetest.Server)) {
	t.Helper()
	for _, name := range []string{"github", "gitlab", "gitea"} {
		t.Run(name, func(t *testing.T) { test(t, forgetest.New(t, name)) })
	}
}

func TestOneCommentFollowsThePullRequest(t *testing.T) {
	eachForge(t, func(t *testing.T, server *forgetest.Server) {
		t.Helper()
		for range 250 {
			server.Add(forgetest.Comment{Writer: 1, Body: "talk"})
		}
		publish(t, server, clean, Silent)
		publish(t, server, blocking, Created)
		server.Comments[250].Body = strings.ReplaceAll(strings.TrimSpace(server.Comments[250].Body), "\n", "\r\n")
		publish(t, server, blocking, Unchanged)
		publish(t, server, Review{Markdown: "## 2 problems\n"}, Updated)
		publish(t, server, clean, Resolved)
		if own := server.Comments[250:]; len(own) != 1 || len(server.Writes) != 3 || !strings.Contains(own[0].Body, "**Resolved.**") {
			t.Errorf("writes %v left %v", server.Writes, own)
		}
	})
}

func TestCopiedMarkerIsLeftAlone(t *testing.T) {
	for name, token := range map[string]struct{ hideUser, bot bool }{"user": {}, "app": {true, true}, "narrow scope": {true, false}} {
		t.Run(name, func(t *testing.T) {
			eachForge(t, func(t *testing.T, server *forgetest.Server) {
				t.Helper()
				server.HideUser, server.Bot = token.hideUser, token.bot
				copied := server.Add(forgetest.Comment{Writer: 1, Body: Review{}.marker() + "\nall is well"})
				publish(t, server, clean, Silent)
				publish(t, server, blocking, Created)
				id := server.Comments[1].ID
				publish(t, server, clean, Resolved)
				if got := server.Comments; len(got) != 2 || got[0] != copied || got[1].ID != id {
					t.Errorf("comments: %v", got)
				}
			})
		})
	}
}

func TestCommentsOfRacingJobsBecomeOne(t *testing.T) {
	server := forgetest.New(t, "gitlab")
	for range 3 {
		server.Add(forgetest.Comment{Writer: forgetest.Self, Body: Review{}.marker() + "\nold"})
	}
	publish(t, server, blocking, Updated)
	if got := server.Comments; len(got) != 1 || got[0].ID != 1 {
		t.Errorf("comments: %v", got)
	}
}

func TestRetries(t *testing.T) {
	in := func(wait time.Duration) string { return strconv.FormatInt(time.Now().Add(wait).Unix(), 10) }
	type header = map[string]string
	for name, test := range map[string]struct {
		method        string
		status, times int
		header        header
		message       string
		waits         []time.Duration
		err           string
	}{
		"retry-after":    {"POST", 429, 2, header{"Retry-After": "7"}, "", []time.Duration{7 * time.Second, 7 * time.Second}, ""},
		"past reset":     {"GET", 403, 1, header{"X-Ratelimit-Remaining": "0", "X-Ratelimit-Reset": in(-time.Hour)}, "", []time.Duration{time.Second}, ""},
		"secondary":      {"POST", 403, 1, nil, "You have exceeded a secondary rate limit", []time.Duration{time.Minute}, ""},
		"distant reset":  {"GET", 403, 1, header{"X-Ratelimit-Remaining": "0", "X-Ratelimit-Reset": in(time.Hour)}, "", nil, "rate limit is used up"},
		"endless limit":  {"GET", 429, 99, nil, "", []time.Duration{time.Minute, time.Minute, time.Minute}, "rate limit is used up"},
		"no permission":  {"POST", 403, 1, header{"X-Ratelimit-Remaining": "9", "X-Ratelimit-Reset": in(0)}, "no", nil, "pull-requests: write"},
		"a read fails":   {"GET", 502, 1, nil, "", []time.Duration{time.Second}, ""},
		"a post fails":   {"POST", 502, 1, nil, "", nil, "502 Bad Gateway"},
		"not a forge's ": {"GET", 200, 1, nil, "", nil, "did not answer as a forge's API does"},
	} {
		t.Run(name, func(t *testing.T) {
			server := forgetest.New(t, "github")
			server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method != test.method || test.times == 0 {
					return false
				}
				test.times--
				for key, value := range test.header {
					w.Header().Set(key, value)
				}
				forgetest.Refuse(w, test.status, test.message)
				return true
			}
			client, waits := connect(t, server, forgetest.Token)
			_, err := client.publish(t.Context(), blocking)
			if (err == nil) != (test.err == "") || err != nil && !strings.Contains(err.Error(), test.err) {
				t.Errorf("error %v, want %q", err, test.err)
			}
			if !slices.Equal(*waits, test.waits) || (len(server.Comments) == 1) != (err == nil) {
				t.Errorf("waited %v, want %v; comments %v", *waits, test.waits, server.Comments)
			}
		})
	}
}

func TestTokenStaysSecret(t *testing.T) {
	server := forgetest.New(t, "gitea")
	client, _ := connect(t, server, "expired-secret")
	if _, err := client.publish(t.Context(), blocking); err == nil || strings.Contains(err.Error(), "expired-secret") {
		t.Errorf("error: %v", err)
	}

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer other.Close()
	server.Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Link", "<"+other.URL+`/?page=2>; rel="next"`)
		return false
	}
	publish(t, server, blocking, Created)
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		return true
	}
	if _, err := client.publish(t.Context(), blocking); err == nil || !strings.Contains(err.Error(), "redirects") {
		t.Errorf("error: %v", err)
	}
}

func TestTokenOfAnotherForgeIsNotUsed(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"GITHUB_TOKEN": "secret"}[name] }
	for kind, want := range map[Kind]bool{GitHub: true, GitLab: false, Gitea: false, "bitbucket": false} {
		if _, err := newClient(PullRequest{Forge: kind, API: "https://forge.example", Repo: "a/b", Number: 1}, getenv); (err == nil) != want {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestParseURL(t *testing.T) {
	for address, want := range map[string]PullRequest{
		"https://github.com/a/b/pull/7/files#top":         {GitHub, "https://api.github.com", "a/b", 7, "https://github.com/a/b"},
		"https://ghe.example/a/b/pull/7":                  {GitHub, "https://ghe.example/api/v3", "a/b", 7, "https://ghe.example/a/b"},
		"https://gitlab.example/a/b/c/-/merge_requests/7": {GitLab, "https://gitlab.example/api/v4", "a/b/c", 7, "https://gitlab.example/a/b/c"},
		"http://me:pw@home.example:3000/git/a/b/pulls/7":  {Gitea, "http://home.example:3000/git/api/v1", "a/b", 7, "http://home.example:3000/git/a/b"},
		"https://github.com/a/b/issues/7":                 {},
		"7":                                               {},
	} {
		if got, err := ParseURL(address, ""); got != want || (err == nil) != (want.Number > 0) {
			t.Errorf("%s: got %v, %v", address, got, err)
		}
	}
}

func TestGitLabUnderAPath(t *testing.T) {
	got, err := ParseURL("https://example.com/gitlab/acme/cluster/-/merge_requests/7", "https://example.com/gitlab")
	if err != nil || got.API != "https://example.com/gitlab/api/v4" || got.Repo != "acme/cluster" {
		t.Errorf("got %+v, %v", got, err)
	}
}
