package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules"
)

// The exit codes.
const (
	exitClean = iota
	exitFindings
	exitCouldNotCheck
)

// errFindings ends a command that has printed its findings.
var errFindings = errors.New("findings")

// app is one run of the program.
type app struct {
	stdout, stderr io.Writer
	rules          []*lint.Analyzer

	options    vet.Options
	roots      []string
	policyFrom string
	downloader downloader
	// stopProfile is set while a profile is being written.
	stopProfile func()
}

// newApp adds rules to the built-in ones. One that is built in already is not added again.
func newApp(stdout, stderr io.Writer, extra ...*lint.Analyzer) *app {
	all := rules.All()
	for _, rule := range extra {
		if !slices.Contains(all, rule) {
			all = append(all, rule)
		}
	}
	return &app{stdout: stdout, stderr: stderr, rules: all}
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	err := check.Validate(a.rules)
	if err == nil {
		err = root.ExecuteContext(ctx)
	}
	if a.stopProfile != nil {
		a.stopProfile()
	}
	switch {
	case err == nil:
		return exitClean
	case errors.Is(err, errFindings):
		return exitFindings
	default:
		fmt.Fprintln(a.stderr, "gitopsvet:", escape.Lines(mask.Message(err.Error())))
		return exitCouldNotCheck
	}
}

// rootCommand is check, with the other commands below it.
func (a *app) rootCommand() *cobra.Command {
	root := a.checkCommand()
	root.Use, root.Version = "gitopsvet [DIR]", version()
	root.Short = "Say what Flux and Argo CD will do when a change merges"
	root.SilenceErrors, root.SilenceUsage, root.SuggestionsMinimumDistance = true, true, 2
	root.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			if _, err := os.Stat(args[0]); err != nil && len(cmd.SuggestionsFor(args[0])) > 0 {
				return fmt.Errorf("%s is neither a command nor a directory: did you mean %s?", args[0], cmd.SuggestionsFor(args[0])[0])
			}
		}
		return oneDir(cmd, args)
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.debugFlags(root)
	root.AddCommand(a.commands()...)
	return root
}

func oneDir(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("got %d arguments: give at most one directory, since a repository is checked as a whole", len(args))
	}
	return nil
}

// repositoryFlags adds the flags of every command that renders.
func (a *app) repositoryFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.options.Branch, "branch", "", "the branch `NAME` that the cluster follows")
	flags.StringArrayVar(&a.roots, "root", nil, "`flux:PATH` or argo:PATH, a directory or chart that is applied from outside; repeats")
	flags.StringArrayVar(&a.options.With, "with", nil, "the clone `DIR` of another repository that the sources read, or that applies this one; repeats")
	flags.StringVar(&a.options.ConfigFile, "config", "", "read `FILE` instead of the repository's .gitopsvet.yaml")
	flags.BoolVar(&a.options.NoCache, "no-cache", false, "neither read nor write cached builds")
}

// headFlags adds those, and the flags of a command that reads one revision.
func (a *app) headFlags(cmd *cobra.Command) {
	a.repositoryFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&a.options.Head, "head", "", "the `REV` to read (default: the working tree)")
	flags.BoolVar(&a.options.Staged, "staged", false, "read the index")
	flags.StringVarP(&a.options.Dir, "dir", "C", "", "read the repository that holds `DIR`")
}

// revisionFlags adds those, and the flags that choose base and head.
func (a *app) revisionFlags(cmd *cobra.Command) {
	a.repositoryFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&a.options.Head, "head", "", "the proposed `REV` (default: the working tree)")
	flags.BoolVar(&a.options.Staged, "staged", false, "take the index as head")
	flags.StringVar(&a.options.Base, "base", "", "the deployed `REV` (default: the remote tip of --branch)")
	flags.StringVar(&a.options.BaseDir, "base-dir", "", "compare the plain directory `OLD` with DIR, without git")
	flags.StringVar(&a.policyFrom, "policy-from", "head", "`base` ignores the config and waivers that the change adds")
}

// ruleFlags adds the flags that decide which findings there are.
func (a *app) ruleFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.options.All, "all", false, "also report what base already had")
	a.waiverFlags(cmd)
}

func (a *app) waiverFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&a.options.Allow, "allow", nil, "waive `'RULE SUBJECT reason'` for this run; repeats")
	flags.StringVar(&a.options.MessageFile, "message", "", "also take waivers from the commit message in `FILE`, for a commit-msg hook")
}

// open starts a session on the directory in args, if there is one, and says on stderr which configs are not read.
func (a *app) open(cmd *cobra.Command, args []string) (*vet.Session, error) {
	session, err := a.openQuietly(cmd, args)
	if err == nil {
		a.tellUnreadConfigs(session)
	}
	return session, err
}

func (a *app) tellUnreadConfigs(session *vet.Session) {
	for _, notice := range session.UnreadConfigs() {
		a.tell("%s.", notice)
	}
}

// openQuietly is open for a command whose report names those configs.
func (a *app) openQuietly(cmd *cobra.Command, args []string) (*vet.Session, error) {
	options := a.options
	options.Rules, options.Getenv, options.CacheDir = a.rules, os.Getenv, cacheDir()
	options.Program = program()
	if isTerminal(a.stderr) && options.Log == nil {
		options.Rendering = func(builds func() int64) func() { return countBuilds(a.stderr, time.Second, builds) }
	}
	if len(args) > 0 {
		options.Dir = args[0]
	}
	if options.PolicyFromBase = a.policyFrom == "base"; !options.PolicyFromBase && a.policyFrom != "head" && a.policyFrom != "" {
		return nil, fmt.Errorf("--policy-from %s: write base or head", a.policyFrom)
	}
	for line := range strings.Lines(os.Getenv("GITOPSVET_ALLOW")) {
		if line = strings.TrimSpace(line); line != "" {
			options.Allow = append(options.Allow, line)
		}
	}
	for _, text := range a.roots {
		root, err := controller.ParseRoot(text)
		if err != nil {
			return nil, err
		}
		options.Roots = append(options.Roots, root)
	}
	kustomize.Preload()
	return vet.Open(cmd.Context(), options)
}

// cacheDir is empty where the user has no cache directory.
func cacheDir() string {
	if dir := os.Getenv("GITOPSVET_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "gitopsvet")
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// color reports whether stdout may have colours.
func (a *app) color() bool {
	return isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
