package forge

import (
	"fmt"
	"net/http"
	"net/url"
)

// dialect is how one forge's API differs from the others'.
type dialect struct {
	// comments lists and creates. One comment is at comment + its ID.
	comments, comment string
	listQuery         string
	update            string
	tokenVariables    []string
	// access says what the token needs.
	access string
}

func (pr PullRequest) dialect() (dialect, error) {
	issues := fmt.Sprintf("%s/repos/%s/issues", pr.API, pr.Repo)
	d := dialect{comments: fmt.Sprintf("%s/%d/comments", issues, pr.Number), comment: issues + "/comments/", update: http.MethodPatch}
	switch pr.Forge {
	case GitHub:
		d.listQuery = "per_page=100"
		d.tokenVariables = []string{"GITHUB_TOKEN", "GH_TOKEN"}
		d.access = "the permission `pull-requests: write`, which a pull request from a fork does not get"
	case Gitea, Forgejo:
		d.tokenVariables = []string{"GITEA_TOKEN", "FORGEJO_TOKEN"}
		d.access = "the scopes write:issue and read:user"
	case GitLab:
		d.comments = fmt.Sprintf("%s/projects/%s/merge_requests/%d/notes", pr.API, url.PathEscape(pr.Repo), pr.Number)
		d.comment, d.update, d.listQuery = d.comments+"/", http.MethodPut, "per_page=100&sort=asc"
		d.tokenVariables = []string{"GITLAB_TOKEN"}
		d.access = "the scope api and the role Reporter; CI_JOB_TOKEN can't comment"
	default:
		return d, fmt.Errorf("the forge %q is not GitHub, GitLab, Gitea or Forgejo", pr.Forge)
	}
	return d, nil
}
