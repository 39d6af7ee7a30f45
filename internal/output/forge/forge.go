// Package forge keeps one comment up to date on a pull request.
package forge

import "strings"

// Kind is a forge's software.
type Kind string

// The kinds, spelt as in flags.
const (
	GitHub  Kind = "github"
	GitLab  Kind = "gitlab"
	Gitea   Kind = "gitea"
	Forgejo Kind = "forgejo"
)

// PullRequest says where a comment goes.
type PullRequest struct {
	Forge Kind
	// API is the address below which the REST API lies.
	API string
	// Repo is OWNER/NAME, or on GitLab a project's path or number.
	Repo   string
	Number int
	// Web is the address of the repository's own page, if it is known.
	Web string
}

// FilesAt returns the address to which a path is appended to show that file at a commit, or "" if it is not known.
func (pr PullRequest) FilesAt(commit string) string {
	if pr.Web == "" || commit == "" {
		return ""
	}
	return pr.Web + map[Kind]string{GitHub: "/blob/", GitLab: "/-/blob/", Gitea: "/src/commit/", Forgejo: "/src/commit/"}[pr.Forge] + commit + "/"
}

// MaxComment returns the size in bytes that a comment may have, with some room to spare.
func (pr PullRequest) MaxComment() int {
	if pr.Forge == GitLab {
		return 900_000 // of 1,000,000 characters
	}
	return 59_000 // of 65,536
}

// API returns the address of the REST API of a server, or "" if the server is not known.
func (k Kind) API(server string) string {
	switch server = strings.TrimRight(server, "/"); {
	case server == "":
		return ""
	case k == GitHub && server == "https://github.com":
		return "https://api.github.com"
	case k == GitHub:
		return server + "/api/v3"
	case k == GitLab:
		return server + "/api/v4"
	}
	return server + "/api/v1"
}
