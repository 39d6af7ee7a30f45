package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/input/ci"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/forge"
	"github.com/gitopsvet/gitopsvet/internal/output/report"
)

func (a *app) commentCommand() *cobra.Command {
	var (
		page, server string
		review       forge.Review
		c            checkFlags
	)
	cmd := &cobra.Command{
		Use:   "comment [DIR]",
		Short: "Check a pull request, and keep one review comment on it",
		Long: `Runs check, then posts or updates one comment on the pull request, on GitHub, GitLab, Gitea or Forgejo.
The comment holds the findings, the versions that change, and the rendered diff. Without --always it starts no
comment for a change that passes with no warning, no lost data and no waiver of its own, and marks its comment as
resolved when nothing is left. If the check can't run, the comment says so.

The token comes from GITOPSVET_TOKEN, or from GITHUB_TOKEN, GITLAB_TOKEN, GITEA_TOKEN or FORGEJO_TOKEN.
If the comment can't be posted, it is printed. The exit code is always that of the check.`,
		Example: `  gitopsvet comment    # in CI, which tells the pull request
  gitopsvet comment --pull-request https://github.com/acme/cluster/pull/7`,
		Args: oneDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !commentID.MatchString(review.ID) {
				return fmt.Errorf("--id %s: use up to 64 letters, digits, dots, slashes, hyphens and underscores", review.ID)
			}
			pr, err := pullRequest(page, server)
			if err != nil {
				return err
			}
			checked, err := a.check(cmd, args, &c)
			if err != nil {
				a.withdraw(cmd.Context(), pr, review, err)
				return err
			}
			if pr.Number == 0 {
				fmt.Fprintln(a.stderr, "gitopsvet: this job has no pull request to comment on")
			} else if err := a.review(cmd.Context(), pr, checked, review); err != nil {
				return err
			}
			return checked.exitStatus()
		},
	}
	a.checkFlags(cmd, &c)
	cmd.Flags().StringVar(&page, "pull-request", "", "the `URL` of the pull request's page (default: that of the CI job)")
	cmd.Flags().StringVar(&server, "server", os.Getenv("CI_SERVER_URL"), "the `URL` of a GitLab that lies under a path")
	cmd.Flags().BoolVar(&review.Always, "always", false, "post the diff although nothing is wrong")
	cmd.Flags().StringVar(&review.ID, "id", "", "keep a comment of its own under this `NAME`, where several jobs comment")
	return cmd
}

var commentID = regexp.MustCompile(`^[\w./-]{0,64}$`)

func pullRequest(page, server string) (forge.PullRequest, error) {
	if page != "" {
		pr, err := forge.ParseURL(page, server)
		if err != nil {
			err = fmt.Errorf("--pull-request: %w", err)
		}
		return pr, err
	}
	job, err := ci.Detect(os.Getenv)
	if err != nil {
		return forge.PullRequest{}, err
	}
	if job == nil || job.Review.Forge == "" {
		return forge.PullRequest{}, errors.New("no CI system tells which pull request this is: give the address of its page with --pull-request")
	}
	return job.Review, nil
}

// review posts the comment, or prints it. A pull request from a fork must not fail for want of a token.
func (a *app) review(ctx context.Context, pr forge.PullRequest, checked *checked, review forge.Review) error {
	options := checked.options()
	options.MaxSize, options.HeadURL, options.BaseURL = pr.MaxComment(), pr.FilesAt(checked.headCommit), pr.FilesAt(checked.baseCommit)
	var markdown strings.Builder
	if err := report.Write(&markdown, report.Markdown, checked.result, options); err != nil {
		return err
	}
	review.Markdown, review.Clean = markdown.String(), checked.exitStatus() == nil && !checked.result.NeedsReviewer()
	outcome, err := forge.Publish(ctx, pr, os.Getenv, review)
	if err == nil {
		fmt.Fprintln(a.stderr, "gitopsvet:", outcome)
		return nil
	}
	fmt.Fprintln(a.stderr, "gitopsvet: could not comment:", escape.Line(err.Error()))
	switch checked.format {
	case "markdown": // It is printed already.
		return nil
	case "text", "github":
		_, err = io.WriteString(a.stdout, "\n"+review.Markdown)
	default: // A program reads stdout.
		_, err = io.WriteString(a.stderr, review.Markdown)
	}
	return err
}

// withdraw replaces the comment of an earlier run, whose verdict no longer holds, with why this run has none.
func (a *app) withdraw(ctx context.Context, pr forge.PullRequest, review forge.Review, cause error) {
	if pr.Number == 0 {
		return
	}
	review.Markdown, review.Failed = report.Failure(cause), true
	if outcome, err := forge.Publish(ctx, pr, os.Getenv, review); err != nil {
		a.tell("gitopsvet: could not comment: %v", err)
	} else if outcome != forge.Silent {
		a.tell("gitopsvet: %s", outcome)
	}
}
