package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/lint"
)

func (a *app) checkCommand() *cobra.Command {
	var c checkFlags
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Run the rules on a change",
		Long: `Renders the repository that holds DIR at the deployed revision (base) and at the proposed one (head),
and reports what the controllers will do. It needs no cluster, and without --fetch no network.

Exit 0: nothing at or above --fail-on. 1: findings. 2: could not check.`,
		Example: `  gitopsvet                              # the working tree against the deployed branch
  gitopsvet --fetch                      # the same, and see inside the remote charts that it touches
  gitopsvet --base HEAD~1 --head HEAD    # the last commit
  gitopsvet --all                        # also what was already there
  gitopsvet --output sarif=gitopsvet.sarif`,
		Args: oneDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			checked, err := a.check(cmd, args, &c)
			if err != nil {
				return err
			}
			return checked.exitStatus()
		},
	}
	a.checkFlags(cmd, &c)
	return cmd
}

// checkFlags are those of a command that runs the rules and exits by their findings.
type checkFlags struct {
	format  string
	outputs []string
	failOn  threshold
	strict  bool
}

func (a *app) checkFlags(cmd *cobra.Command, c *checkFlags) {
	a.revisionFlags(cmd)
	a.ruleFlags(cmd)
	a.fetchFlags(cmd)
	a.downloader.imagesFlag(cmd)
	c.failOn = threshold(lint.Error)
	flags := cmd.Flags()
	flags.StringVar(&c.format, "format", "text", "`F` is text, json, sarif, markdown, github or gitlab")
	flags.StringArrayVar(&c.outputs, "output", nil, "also write a format to a file, as `F=FILE`; repeats")
	flags.Var(&c.failOn, "fail-on", "exit 1 at or above this `LEVEL`: error, warning, note or never")
	flags.BoolVar(&c.strict, "strict", false, "also exit 1 when a part of the change could not be checked")
}

// threshold is the lowest severity that fails a run. Off stands for never.
type threshold lint.Severity

func (t *threshold) Type() string { return "level" }

func (t *threshold) String() string {
	return strings.Replace(lint.Severity(*t).String(), "off", "never", 1)
}

func (t *threshold) Set(text string) error {
	if text == "off" || (*lint.Severity)(t).UnmarshalText([]byte(strings.Replace(text, "never", "off", 1))) != nil {
		return errors.New("write error, warning, note or never")
	}
	return nil
}

func (t *threshold) reachedBy(result *check.Result) bool {
	return lint.Severity(*t) != lint.Off && result.Has(lint.Severity(*t))
}

// checked is a finished check.
type checked struct {
	*checkFlags
	result *check.Result
	plan   *report.Plan
	// baseCommit and headCommit are empty where a revision is no commit.
	baseCommit, headCommit string
}

// check runs the rules, writes the files of --output and prints the report.
func (a *app) check(cmd *cobra.Command, args []string, flags *checkFlags) (*checked, error) {
	if a.downloader.images && a.options.Download == nil {
		return nil, errors.New("--images asks the registries, so it needs --fetch")
	}
	shown, err := report.ParseFormat(flags.format)
	if err != nil {
		return nil, err
	}
	formats, files := make([]report.Format, len(flags.outputs)), make([]string, len(flags.outputs))
	for i, output := range flags.outputs {
		name, file, _ := strings.Cut(output, "=")
		format, err := report.ParseFormat(name)
		if file == "" {
			return nil, fmt.Errorf("--output %s: write FORMAT=FILE, such as sarif=gitopsvet.sarif", output)
		} else if err != nil {
			return nil, err
		}
		formats[i], files[i] = format, file
	}
	session, err := a.openQuietly(cmd, args)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	result, change, err := session.Check(cmd.Context())
	if err != nil {
		a.tellUnreadConfigs(session)
		return nil, err
	}
	if err := session.OfferSplit(cmd.Context(), result, change); err != nil {
		return nil, err
	}
	c := &checked{checkFlags: flags, result: result, baseCommit: session.Pair.BaseCommit, headCommit: session.Pair.HeadCommit}
	c.plan = report.PlanOptions{Ignore: session.Config.DiffIgnore}.NewPlan(change)
	for i, format := range formats {
		var page bytes.Buffer
		if err := report.Write(&page, format, c.result, c.options()); err != nil {
			return nil, err
		}
		if err := os.WriteFile(files[i], page.Bytes(), 0o644); err != nil { //nolint:gosec // a report is for others to read
			return nil, fmt.Errorf("--output: %w", err)
		}
	}
	options := c.options()
	options.Color = a.color()
	return c, report.Write(a.stdout, shown, c.result, options)
}

func (c *checked) options() report.Options {
	return report.Options{Version: version(), EveryNote: lint.Severity(c.failOn) == lint.Note, Plan: c.plan}
}

// exitStatus is errFindings if the run fails, or nil.
func (c *checked) exitStatus() error {
	if c.failOn.reachedBy(c.result) || c.strict && !c.result.IsComplete() {
		return errFindings
	}
	return nil
}
