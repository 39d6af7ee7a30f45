package cli

import (
	"cmp"
	"errors"
	"fmt"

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
It prints the verdict on each as it goes. The config of HEAD applies to all of them.`,
		Example: "  gitopsvet history HEAD~200..HEAD",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("history needs a range of commits, such as HEAD~200..HEAD")
			}
			return oneDir(cmd, args[1:])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			options := report.Options{Color: a.color(), EveryNote: lint.Severity(failOn) == lint.Note}
			history, err := report.NewHistory(a.stdout, report.Format(format), options)
			if err != nil {
				return err
			}
			return a.replay(cmd, args[0], args[1:], history, failOn)
		},
	}
	a.repositoryFlags(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "`F` is text or json")
	cmd.Flags().Var(&failOn, "fail-on", "exit 1 at or above this `LEVEL`: error, warning, note or never")
	return cmd
}

// replay writes each commit as soon as it is checked, so that a run that is cut short still tells something.
func (a *app) replay(cmd *cobra.Command, revRange string, args []string, history *report.History, failOn threshold) error {
	a.options.Base, a.options.Head = "HEAD", "HEAD"
	session, err := a.open(cmd, args)
	if err != nil {
		return err
	}
	defer session.Close()
	commits, err := session.Pair.Git.FirstParents(revRange)
	if err != nil {
		return fmt.Errorf("%s is not a range of commits that this clone has, such as HEAD~200..HEAD: %w", revRange, err)
	} else if len(commits) == 0 {
		return fmt.Errorf("%s holds no commit: put the older end first", revRange)
	}
	advance, finish := func() {}, func() {}
	if !isTerminal(a.stdout) { // there the commits themselves show the progress
		advance, finish = a.progress("checking", len(commits))
	}
	defer finish()

	status := errors.New("none of the commits could be checked")
	for _, commit := range commits {
		result, err := session.Replay(cmd.Context(), commit)
		if cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		switch {
		case err != nil || errors.Is(status, errFindings):
		case failOn.reachedBy(result):
			status = errFindings
		default:
			status = nil
		}
		if err := history.Add(report.Commit{ID: commit.ID, Subject: commit.Subject, Result: result, Err: err}); err != nil {
			return err
		}
		advance()
	}
	return cmp.Or(history.Close(), status)
}
