// Package forgetest serves the comments of pull request 7 of acme/cluster on loopback, as each
// forge's documentation describes them.
package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"
)

// Token is the one token that a server accepts. It belongs to the account Self.
const (
	Token = "let-me-in"
	Self  = 42
)

// Comment is a stored comment.
type Comment struct {
	ID, Writer int
	Bot        bool
	Body       string
}

// Server is a fake forge. Its fields may be used between requests.
type Server struct {
	// Page is the address of the pull request's page.
	Page     string
	Comments []Comment
	// Writes lists the methods of the requests that changed something.
	Writes []string
	// HideUser refuses GET /user, Bot makes the token an app's, and ReadOnly refuses every write.
	HideUser, Bot, ReadOnly bool
	// Intercept may answer a request in the server's place.
	Intercept func(http.ResponseWriter, *http.Request) bool

	api    api
	lastID int
	mu     sync.Mutex
}

type api struct {
	page, root, list, one, update, writerKey string
	pageSize, maxBody                        int
}

var apis = map[string]api{
	"github": {"/acme/cluster/pull/7", "/api/v3", "/repos/acme/cluster/issues/7/comments", "/repos/acme/cluster/issues/comments/{id}", "PATCH", "user", 30, 65536},
	"gitea":  {"/acme/cluster/pulls/7", "/api/v1", "/repos/acme/cluster/issues/7/comments", "/repos/acme/cluster/issues/comments/{id}", "PATCH", "user", 0, 300_000},
	"gitlab": {
		"/acme/cluster/-/merge_requests/7", "/api/v4", "/projects/acme%2Fcluster/merge_requests/7/notes",
		"/projects/acme%2Fcluster/merge_requests/7/notes/{id}", "PUT", "author", 20, 1_000_000,
	},
}

// New starts a fake of github, gitlab or gitea.
func New(t *testing.T, forge string) *Server {
	t.Helper()
	s := &Server{api: apis[forge]}
	routes, root := http.NewServeMux(), s.api.root
	routes.HandleFunc("GET "+root+"/user", s.user)
	routes.HandleFunc("GET "+root+s.api.list, s.list)
	routes.HandleFunc("POST "+root+s.api.list, s.write)
	routes.HandleFunc(s.api.update+" "+root+s.api.one, s.write)
	routes.HandleFunc("DELETE "+root+s.api.one, s.write)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch given := r.Header.Get("Authorization"); {
		case s.Intercept != nil && s.Intercept(w, r):
		case given != "Bearer "+Token:
			Refuse(w, http.StatusUnauthorized, "Bad credentials: "+given)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.Page = server.URL + s.api.page
	return s
}

// Add stores a comment, and gives it the next ID.
func (s *Server) Add(c Comment) Comment {
	s.lastID++
	c.ID = s.lastID
	s.Comments = append(s.Comments, c)
	return c
}

// Refuse answers with an error as the forges word one.
func Refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) user(w http.ResponseWriter, _ *http.Request) {
	if s.HideUser {
		Refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, http.StatusOK, map[string]int{"id": Self})
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	comments, query := slices.Clone(s.Comments), r.URL.Query()
	if s.api.writerKey == "author" && query.Get("sort") != "asc" {
		slices.Reverse(comments)
	}
	if s.api.pageSize > 0 {
		size, _ := strconv.Atoi(query.Get("per_page"))
		page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
		size = min(cmp.Or(size, s.api.pageSize), 100)
		if comments = comments[min((page-1)*size, len(comments)):]; len(comments) > size {
			comments = comments[:size]
			query.Set("page", strconv.Itoa(page+1))
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=1>; rel="first", <http://%[1]s%[2]s?%s>; rel="next"`, r.Host, r.URL.EscapedPath(), query.Encode()))
		}
	}
	encoded := []any{}
	for _, c := range comments {
		encoded = append(encoded, s.encode(c))
	}
	reply(w, http.StatusOK, encoded)
}

func (s *Server) write(w http.ResponseWriter, r *http.Request) {
	var sent struct{ Body string }
	_ = json.NewDecoder(r.Body).Decode(&sent)
	i := slices.IndexFunc(s.Comments, func(c Comment) bool { return strconv.Itoa(c.ID) == r.PathValue("id") })
	switch {
	case s.ReadOnly:
		Refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	case r.Method != http.MethodDelete && (sent.Body == "" || utf8.RuneCountInString(sent.Body) > s.api.maxBody):
		Refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	case r.Method == http.MethodPost:
		reply(w, http.StatusCreated, s.encode(s.Add(Comment{Writer: Self, Bot: s.Bot, Body: sent.Body})))
	case i < 0:
		Refuse(w, http.StatusNotFound, "Not Found")
		return
	case r.Method == http.MethodDelete:
		s.Comments = slices.Delete(s.Comments, i, i+1)
		w.WriteHeader(http.StatusNoContent)
	default:
		s.Comments[i].Body = sent.Body
		reply(w, http.StatusOK, s.encode(s.Comments[i]))
	}
	s.Writes = append(s.Writes, r.Method)
}

func (s *Server) encode(c Comment) map[string]any {
	writer := map[string]any{"id": c.Writer}
	if c.Bot {
		writer["type"] = "Bot"
	}
	return map[string]any{"id": c.ID, "body": c.Body, s.api.writerKey: writer}
}
