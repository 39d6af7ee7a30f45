package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/output/steps"
)

// splitter is one run of split.
type splitter struct {
	*app
	prefix string
	dryRun bool
	format *choice
}

func (a *app) splitCommand() *cobra.Command {
	s := &splitter{app: a}
	cmd := &cobra.Command{
		Use:   "split [DIR]",
		Short: "Turn a blocked change into steps that are each safe to merge",
		Long: `Takes the change as you wrote it, committed, staged or in the working tree, and creates a local branch
for each step: PREFIX1, PREFIX2 and so on. Each passes check against the one before. It prints the command
that shows that a step is live, which it must be before you merge the next.

It touches neither the working tree, the index nor a branch that exists, and it never pushes.

Exit 0: it made the steps, or the change needs none. 1: no steps can make it safe. 2: could not check.`,
		Example: `  gitopsvet split
  gitopsvet split --staged               # the commit that the hook has just blocked
  gitopsvet split --dry-run --format json`,
		Args: oneDir,
		RunE: s.run,
	}
	a.revisionFlags(cmd)
	a.waiverFlags(cmd)
	a.fetchFlags(cmd)
	cmd.Flags().StringVar(&s.prefix, "prefix", "", "start the name of each branch with `TEXT` (default: the current branch and -step-)")
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "only show the steps")
	s.format = formatFlag(cmd, "text", "json")
	return cmd
}

func (s *splitter) run(cmd *cobra.Command, args []string) error {
	session, err := s.open(cmd, args)
	if err != nil {
		return err
	}
	defer session.Close()
	pair := session.Pair
	if pair.MissingBase != nil {
		return pair.MissingBase
	}
	prefix, err := s.branchPrefix(pair.Git)
	if err != nil {
		return err
	}
	page := steps.Page{Target: pair.Branch}
	if page.Plan, page.LeftOut, err = session.Split(cmd.Context()); err != nil {
		return err
	}
	for i := range page.Steps {
		page.Branches = append(page.Branches, fmt.Sprint(prefix, i+1))
	}
	if len(page.Steps) > 0 && len(page.Blockers) == 0 && !s.dryRun {
		if err := createBranches(pair, prefix, &page); err != nil {
			return err
		}
	}
	if s.format.chosen == "json" {
		err = page.WriteJSON(s.stdout)
	} else {
		err = page.WriteText(s.stdout, s.color())
	}
	if err == nil && len(page.Blockers) > 0 {
		return errFindings
	}
	return err
}

// branchPrefix returns how the names of the branches start. The repository is nil for plain directories.
func (s *splitter) branchPrefix(repo *git.Repo) (string, error) {
	const withoutBranch = "split"
	if repo == nil {
		if !s.dryRun {
			return "", errors.New("split creates branches, so it needs a git repository: --dry-run only shows the steps")
		}
		return cmp.Or(s.prefix, withoutBranch+"-step-"), nil
	}
	prefix := cmp.Or(s.prefix, cmp.Or(repo.CurrentBranch(), withoutBranch)+"-step-")
	if !repo.IsBranchName(prefix + "1") {
		return "", fmt.Errorf("--prefix: git does not allow a branch to be called %q", prefix+"1")
	}
	return prefix, nil
}

func createBranches(pair *revisions.Pair, prefix string, page *steps.Page) error {
	// A later step of an earlier run counts too, since it would look like one of this run.
	taken := slices.DeleteFunc(pair.Git.Branches(), func(name string) bool {
		number, hasPrefix := strings.CutPrefix(name, prefix)
		return !hasPrefix || number == "" || strings.Trim(number, "0123456789") != ""
	})
	if len(taken) > 0 {
		return fmt.Errorf("the branch %s already exists: choose other names with --prefix, or run `git branch -D %s`", taken[0], strings.Join(taken, " "))
	}
	onDisk, err := filesOnDisk(pair)
	if err != nil {
		return err
	}
	var branches []git.NewBranch
	for i, step := range page.Steps {
		branches = append(branches, git.NewBranch{
			Name: page.Branches[i], Message: step.Message, Files: step.Files,
			OnDisk: func(path string) bool { return step.HasChange && onDisk[path] },
		})
	}
	// A signal that ended the process now would leave a temporary folder behind, and writing takes only a moment.
	_, resume := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer resume()
	if page.Commits, err = pair.Git.CreateBranches(pair.BaseCommit, branches); err != nil {
		return fmt.Errorf("no branch was created: %w", err)
	}
	page.Remote, page.IsUncommitted = pair.Git.Remote(), pair.IsUncommitted()
	return nil
}

// filesOnDisk returns the files of head that git has not stored yet.
func filesOnDisk(pair *revisions.Pair) (map[string]bool, error) {
	onDisk := map[string]bool{}
	if pair.HeadName != revisions.WorkTree {
		return onDisk, nil
	}
	changed, untracked, err := pair.Git.Unstaged()
	for _, name := range slices.Concat(changed, untracked) {
		_, onDisk[name] = pair.Head.File(name)
	}
	return onDisk, err
}
