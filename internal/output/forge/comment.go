package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	resolvedLine = "**Resolved.** What this comment reported earlier no longer applies."
	maxPages     = 100
)

// nextQuery finds the query of the next page in a Link header.
var nextQuery = regexp.MustCompile(`<[^>?]*\?([^>]*)>\s*;\s*rel="next"`)

// Review is what there is to say about a pull request.
type Review struct {
	Markdown string
	// Clean is set when nothing needs the author's attention. It resolves a comment, and starts none.
	Clean bool
	// Failed is set when the check could not run. It replaces a comment, and starts none.
	Failed bool
	// Always has a clean or failed review posted like any other.
	Always bool
	// ID keeps the comment of one job apart from those of others. It holds only letters, digits and ._-/
	ID string
}

// marker returns the hidden first line of the comment. Every release must find the comments of earlier ones.
func (r Review) marker() string {
	if r.ID == "" {
		return "<!-- gitopsvet -->"
	}
	return "<!-- gitopsvet " + r.ID + " -->"
}

// Outcome says what Publish did.
type Outcome string

// The outcomes, worded for a log.
const (
	Silent    Outcome = "nothing to comment on"
	Created   Outcome = "posted a comment"
	Updated   Outcome = "updated the comment"
	Resolved  Outcome = "marked the comment as resolved"
	Unchanged Outcome = "the comment is up to date"
)

type account struct {
	ID   int64  `json:"id"`
	Type string `json:"type"`
}

// isBot recognises a GitHub app, and the user of Gitea's and Forgejo's Actions.
func (a account) isBot() bool { return a.Type == "Bot" || a.ID < -1 }

type comment struct {
	ID     int64   `json:"id"`
	Body   string  `json:"body"`
	User   account `json:"user"`
	Author account `json:"author"` // GitLab's word for User
}

func (c comment) writer() account { return cmp.Or(c.User, c.Author) }

// says ignores the line ends and the final newline, which forges rewrite.
func (c comment) says(text string) bool {
	return strings.TrimSpace(strings.ReplaceAll(c.Body, "\r\n", "\n")) == strings.TrimSpace(text)
}

// Publish leaves at most one comment of its own on the pull request, which holds the review.
func Publish(ctx context.Context, pr PullRequest, getenv func(string) string, review Review) (Outcome, error) {
	c, err := newClient(pr, getenv)
	if err != nil {
		return "", err
	}
	return c.publish(ctx, review)
}

func (c *client) publish(ctx context.Context, review Review) (Outcome, error) {
	defer c.http.CloseIdleConnections()
	outcome, err := c.keepOne(ctx, review)
	if refusedWith(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound) {
		err = fmt.Errorf("%w; the token must be valid for this repository, with %s", err, c.access)
	}
	return outcome, err
}

func (c *client) keepOne(ctx context.Context, review Review) (Outcome, error) {
	marker, isSilent := review.marker(), review.Clean && !review.Always
	text, edited := marker+"\n"+review.Markdown, Updated
	if isSilent {
		text, edited = marker+"\n"+resolvedLine+"\n\n"+review.Markdown, Resolved
	}
	marked, err := c.markedComments(ctx, marker)
	if err != nil {
		return "", err
	}
	own, err := c.ownComments(ctx, marker, marked)
	switch {
	case err != nil:
		return "", err
	case len(own) == 0 && (isSilent || review.Failed && !review.Always):
		return Silent, nil
	case len(own) == 0:
		_, err := c.call(ctx, http.MethodPost, c.comments, text, nil)
		return Created, err
	case own[0].says(text):
		edited = Unchanged
	default:
		if _, err := c.call(ctx, c.update, c.address(own[0]), text, nil); err != nil {
			return "", err
		}
	}
	// Two jobs that ran at once may each have posted one.
	for _, extra := range own[1:] {
		if err := c.remove(ctx, extra); err != nil {
			return "", err
		}
	}
	return edited, nil
}

// markedComments returns the comments that start with the marker, the oldest first.
func (c *client) markedComments(ctx context.Context, marker string) ([]comment, error) {
	var marked []comment
	query := c.listQuery
	for range maxPages {
		var page []comment
		header, err := c.call(ctx, http.MethodGet, strings.TrimSuffix(c.comments+"?"+query, "?"), "", &page)
		if err != nil {
			return nil, err
		}
		marked = append(marked, slices.DeleteFunc(page, func(c comment) bool { return !strings.HasPrefix(c.Body, marker) })...)
		// Only the link's query is used, so that no answer can send the token elsewhere.
		next := nextQuery.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
		if next == nil || next[1] == query {
			slices.SortFunc(marked, func(a, b comment) int { return cmp.Compare(a.ID, b.ID) })
			return slices.CompactFunc(marked, func(a, b comment) bool { return a.ID == b.ID }), nil
		}
		query = next[1]
	}
	return nil, fmt.Errorf("the pull request has more than %d pages of comments", maxPages)
}

// ownComments leaves out those of other people, who can copy the marker and could later change the verdict.
func (c *client) ownComments(ctx context.Context, marker string, marked []comment) ([]comment, error) {
	if len(marked) == 0 {
		return nil, nil
	}
	self, err := c.self(ctx, marker, marked)
	return slices.DeleteFunc(marked, func(c comment) bool { return c.writer().ID != self.ID }), err
}

// self finds whose token this is.
func (c *client) self(ctx context.Context, marker string, marked []comment) (account, error) {
	var self account
	_, err := c.call(ctx, http.MethodGet, c.api+"/user", "", &self)
	if !refusedWith(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound) {
		return self, err
	}
	// A job's or an app's token may not ask. No person can write as a bot.
	if i := slices.IndexFunc(marked, func(c comment) bool { return c.writer().isBot() }); i >= 0 {
		return marked[i].writer(), nil
	}
	// Nor may a token without read:user, but the forge names the writer of a new comment.
	var probe comment
	if _, err := c.call(ctx, http.MethodPost, c.comments, marker+"\ngitopsvet is updating its review.", &probe); err != nil {
		return self, err
	}
	return probe.writer(), c.remove(ctx, probe)
}

func (c *client) remove(ctx context.Context, extra comment) error {
	if _, err := c.call(ctx, http.MethodDelete, c.address(extra), "", nil); !refusedWith(err, http.StatusNotFound) {
		return err
	}
	return nil
}

func (c *client) address(of comment) string { return c.comment + strconv.FormatInt(of.ID, 10) }
