package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/lint"
)

func (a *app) historyCommand() *cobra.Command {
	var format string
	failOn := threshold(lint.Error)
	cmd := &cobra.Command{
		Use:   "history A..B [DIR]",
		Short: "Check each commit of a range, and show what would have been caught",
		Long: `Checks each first-parent commit of a range against its parent, as if it had been pushed alone.
The config of HEAD applies to all of them.`,
		Example: "  gitopsvet history HEAD~200..HEAD",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("history needs a range of commits, such as HEAD~200..HEAD")
			}
			return oneDir(cmd, args[1:])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			options := report.Options{Color: a.color(), EveryNote: lint.Severity(failOn) == lint.Note}
			if err := report.WriteHistory(io.Discard, report.Format(format), nil, options); err != nil {
				return err // before the wait, not after it
			}
			commits, err := a.replay(cmd, args[0], args[1:])
			if err != nil {
				return err
			}
			if err := report.WriteHistory(a.stdout, report.Format(format), commits, options); err != nil {
				return err
			}
			switch {
			case !slices.ContainsFunc(commits, func(c report.Commit) bool { return c.Skipped == "" }):
				return errors.New("none of the commits could be checked")
			case slices.ContainsFunc(commits, func(c report.Commit) bool { return failOn.reachedBy(c.Findings) }):
				return errFindings
			}
			return nil
		},
	}
	a.repositoryFlags(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "`F` is text or json")
	cmd.Flags().Var(&failOn, "fail-on", "exit 1 at or above this `LEVEL`: error, warning, note or never")
	return cmd
}

func (a *app) replay(cmd *cobra.Command, revRange string, args []string) ([]report.Commit, error) {
	a.options.Base, a.options.Head = "HEAD", "HEAD"
	session, err := a.open(cmd, args)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	commits, err := session.Pair.Git.FirstParents(revRange)
	if err != nil {
		return nil, fmt.Errorf("%s is not a range of commits that this clone has, such as HEAD~200..HEAD: %w", revRange, err)
	} else if len(commits) == 0 {
		return nil, fmt.Errorf("%s holds no commit: put the older end first", revRange)
	}
	advance, finish := a.progress("checking", len(commits))
	defer finish()
	replayed := make([]report.Commit, len(commits))
	for i, commit := range commits {
		replayed[i] = report.Commit{ID: commit.ID, Subject: commit.Subject}
		if result, err := session.Replay(cmd.Context(), commit); err != nil {
			replayed[i].Skipped = err.Error()
		} else {
			replayed[i].Findings, replayed[i].Gaps = result.Findings, result.Gaps
		}
		advance()
	}
	return replayed, nil
}
