package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
)

// maxFixRounds bounds how often fix checks again. An edit brings its file into the change, which can show more to fix.
const maxFixRounds = 5

// fixer is one run of fix.
type fixer struct {
	*app
	diff, guardPatch bool
	rules            []string
	// refused holds why some edits were not made.
	refused []string
}

func (a *app) fixCommand() *cobra.Command {
	f := &fixer{app: a}
	cmd := &cobra.Command{
		Use:   "fix [DIR]",
		Short: "Make the edits that are a finding's whole remedy",
		Long: `Edits the working tree where the remedy is certain: a stale name or path with a known successor, a
misspelt finalizer, a Job's missing annotation, an incomplete manifest-generate-paths. Every other byte
stays as it is. Prune guards on HelmReleases are added only with --rule missing-prune-guard.

No edit to head can fix an unsafe move, since its guards must be live first. split makes the steps for that,
and --guard-patch prints the first of them as a patch for base.

Exit 1 means that an edit could not be made.`,
		Example: `  gitopsvet fix --diff    # only show the edits
  gitopsvet fix
  gitopsvet fix --all --rule static-job-name
  gitopsvet fix --guard-patch > ../guards.patch`,
		Args: oneDir,
		RunE: f.run,
	}
	a.revisionFlags(cmd)
	a.ruleFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.diff, "diff", false, "print the edits as a patch, and change nothing")
	flags.BoolVar(&f.guardPatch, "guard-patch", false, "print the patch for base that makes the moves safe, and change nothing")
	flags.StringArrayVar(&f.rules, "rule", nil, "fix only the findings of `RULE`; repeats")
	return cmd
}

func (f *fixer) run(cmd *cobra.Command, args []string) error {
	for _, name := range f.rules {
		if _, err := f.findRule(name); err != nil {
			return err
		}
	}
	var err error
	switch {
	case f.diff && f.guardPatch:
		return errors.New("--diff patches head and --guard-patch patches base: give one")
	case f.guardPatch:
		err = f.printFirstStep(cmd, args)
	case f.diff:
		err = f.withFindings(cmd, args, f.printDiff)
	case f.options.Head != "" || f.options.Staged:
		return errors.New("fix edits the working tree: leave out --head and --staged, or add --diff")
	default:
		err = f.editUntilDone(cmd, args)
	}
	for _, why := range union(f.refused) {
		f.tell("not fixed: %s", why)
	}
	if err == nil && len(f.refused) > 0 {
		return errFindings
	}
	return err
}

func (f *fixer) withFindings(cmd *cobra.Command, args []string, use func(*vet.Session, []check.Finding) error) error {
	session, err := f.open(cmd, args)
	if err != nil {
		return err
	}
	defer session.Close()
	result, _, err := session.Check(cmd.Context())
	if err != nil {
		return err
	}
	return use(session, slices.DeleteFunc(result.Findings, func(finding check.Finding) bool {
		return (len(f.rules) > 0 || finding.FixOnRequest) && !slices.Contains(f.rules, finding.Rule)
	}))
}

// take adds a finding's edits to a set, and reports whether there were any and they all fit.
func (f *fixer) take(set *fix.Set, finding check.Finding, edits []check.PlacedEdit) bool {
	err := set.Add(edits)
	if err != nil {
		f.refused = append(f.refused, fmt.Sprintf("%v; by hand: %s [%s]", err, finding.Help, finding.Rule))
	}
	return err == nil && len(edits) > 0
}

func (f *fixer) printDiff(session *vet.Session, findings []check.Finding) error {
	set := fix.NewSet(session.Pair.Head.ReadFile)
	for _, finding := range findings {
		f.take(set, finding, finding.Fix)
	}
	if len(set.Files()) == 0 {
		f.tell("Nothing to fix.")
	}
	_, err := io.WriteString(f.stdout, escape.Lines(f.patch(set.Files())))
	return err
}

// printFirstStep prints the first step of split as a patch. Errors that have nothing to do with a move do not stop it.
func (f *fixer) printFirstStep(cmd *cobra.Command, args []string) error {
	session, err := f.open(cmd, args)
	if err != nil {
		return err
	}
	defer session.Close()
	plan, _, err := session.Split(cmd.Context())
	if err != nil {
		return err
	}
	for _, finding := range plan.UnsafeMoves() {
		f.refused = append(f.refused, fmt.Sprintf("%s; by hand: %s [%s]", finding.Message, finding.Help, finding.Rule))
	}
	if len(f.refused) > 0 {
		return nil // a patch that leaves the move unsafe would be a dead end
	}
	if len(plan.Solved) == 0 {
		f.tell("No move needs a guard.")
		return nil
	}
	files, err := fix.Differences(session.Pair.Base, plan.Steps[0].Files)
	if err != nil {
		return err
	}
	patch := f.patch(files)
	if len(f.refused) > 0 {
		return nil
	}
	f.tell("%s. Apply this to the base, %s, with git apply. Merge it alone and let it reconcile.",
		plan.Steps[0].Title, cmp.Or(fmt.Sprintf("%.10s", session.Pair.BaseCommit), session.Pair.BaseName))
	f.tell("Then rebase the rest on it, keep the guards, and check again. `gitopsvet split` makes every step for you.")
	if isTerminal(f.stdout) { // git apply needs the exact bytes
		patch = escape.Lines(patch)
	}
	_, err = io.WriteString(f.stdout, patch)
	return err
}

func (f *fixer) patch(files []fix.File) (whole string) {
	for _, file := range files {
		patch, err := file.Patch()
		if err != nil {
			f.refused = append(f.refused, err.Error())
		}
		whole += patch
	}
	return whole
}

func (f *fixer) editUntilDone(cmd *cobra.Command, args []string) error {
	var fixed, left int
	for round, before := 0, -1; fixed > before && round < maxFixRounds; round++ {
		before = fixed
		err := f.withFindings(cmd, args, func(session *vet.Session, findings []check.Finding) error {
			n, err := f.edit(session, findings)
			fixed, left = fixed+n, len(slices.DeleteFunc(findings, func(f check.Finding) bool { return f.Severity == lint.Note }))
			return err
		})
		if err != nil {
			return err
		}
	}
	switch {
	case left > 0:
		f.tell("Findings fixed: %d. Errors and warnings left for you: %d, which check explains.", fixed, left)
	case fixed > 0:
		f.tell("Findings fixed: %d.", fixed)
	default:
		f.tell("Nothing to fix.")
	}
	return nil
}

// edit saves the fixes of some findings, and counts them.
func (f *fixer) edit(session *vet.Session, findings []check.Finding) (int, error) {
	disk, err := fix.OpenDisk(session.Pair.Top)
	if err != nil {
		return 0, err
	}
	defer disk.Close()
	set := fix.NewSet(func(path string) ([]byte, error) { return readAsChecked(disk, session.Pair.Head, path) })
	fixed := slices.DeleteFunc(slices.Clone(findings), func(finding check.Finding) bool { return !f.take(set, finding, finding.Fix) })
	if len(set.Files()) == 0 {
		return 0, nil
	}
	// A signal that ended the process now would leave drafts behind, and saving takes only a moment.
	_, resume := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer resume()
	if err := disk.Save(set.Files()); err != nil {
		return 0, err
	}
	for _, finding := range fixed {
		for _, edit := range finding.Fix {
			done := fmt.Sprintf("replaced %s with %s", edit.OldText, edit.NewText)
			if edit.Annotation.Key != "" {
				done = "set " + edit.Annotation.String()
			}
			fmt.Fprintln(f.stdout, escape.Line(fmt.Sprintf("%s:%d: %s [%s]", edit.At.Path, edit.At.Line, done, finding.Rule)))
		}
	}
	return len(fixed), nil
}

// readAsChecked reads a file from disk, if its lines are those in which the findings were placed.
// Git may have given it other line ends.
func readAsChecked(disk *fix.Disk, head *tree.Tree, path string) ([]byte, error) {
	content, err := disk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	checked, err := head.ReadFile(path)
	if err == nil && !bytes.Equal(bytes.ReplaceAll(content, []byte("\r"), nil), bytes.ReplaceAll(checked, []byte("\r"), nil)) {
		err = fmt.Errorf("%s on disk is not as it was checked: merge or rebase on the base first", path)
	}
	return content, err
}
