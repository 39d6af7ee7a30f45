package forge

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// pages returns the shape of a pull request's page on each forge: the server's own path, the repository and the number.
var pages = []struct {
	forge Kind
	path  *regexp.Regexp
}{
	{GitLab, regexp.MustCompile(`^()/(.+)/-/merge_requests/(\d{1,9})(/|$)`)},
	{GitHub, regexp.MustCompile(`^()/([^/]+/[^/]+)/pull/(\d{1,9})(/|$)`)},
	{Gitea, regexp.MustCompile(`^(.*)/([^/]+/[^/]+)/pulls/(\d{1,9})(/|$)`)}, // and Forgejo
}

// ParseURL reads the address of a pull request's page, whose shape tells the forge.
// Server is the forge's own address, which only a GitLab under a path needs. It may be empty.
func ParseURL(address, server string) (PullRequest, error) {
	if page, err := url.Parse(address); err == nil && page.Host != "" && (page.Scheme == "https" || page.Scheme == "http") {
		for _, shape := range pages {
			if match := shape.path.FindStringSubmatch(page.Path); match != nil {
				number, _ := strconv.Atoi(match[3])
				top, repo := page.Scheme+"://"+page.Host+match[1], match[2]
				web := top + "/" + repo
				if below, isUnder := strings.CutPrefix(web, strings.TrimRight(server, "/")+"/"); isUnder && server != "" {
					top, repo = server, below
				}
				return PullRequest{Forge: shape.forge, API: shape.forge.API(top), Repo: repo, Number: number, Web: web}, nil
			}
		}
	}
	return PullRequest{}, errors.New("give the address of its page, such as https://github.com/OWNER/NAME/pull/7")
}
