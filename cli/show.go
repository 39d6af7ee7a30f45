package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// onChange makes a command that shows a change. It says on stderr which base was chosen.
func (a *app) onChange(show func(*vet.Session, *repograph.Change) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		session, err := a.open(cmd, args)
		if err != nil {
			return err
		}
		defer session.Close()
		change, err := session.Change(cmd.Context())
		if err != nil {
			return err
		}
		reason := session.Pair.BaseReason
		if commit := session.Pair.BaseCommit; commit != "" {
			a.tell("The base is %.10s (%s).", commit, reason)
		} else if a.options.BaseDir == "" && !a.options.HeadOnly {
			a.tell("There is no base (%s).", reason)
		}
		return show(session, change)
	}
}

// tell writes one line to stderr.
func (a *app) tell(format string, args ...any) {
	fmt.Fprintln(a.stderr, escape.Line(fmt.Sprintf(format, args...)))
}

// choice is a flag that takes one of a few words.
type choice struct {
	words  []string
	chosen string
}

// formatFlag adds --format, whose default is the first word.
func formatFlag(cmd *cobra.Command, words ...string) *choice {
	c := &choice{words, words[0]}
	cmd.Flags().Var(c, "format", "`F` is "+c.list())
	return c
}

func (c *choice) Type() string   { return "string" }
func (c *choice) String() string { return c.chosen }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("write %s", c.list())
	}
	c.chosen = word
	return nil
}

func (c *choice) list() string {
	last := len(c.words) - 1
	return strings.Join(c.words[:last], ", ") + " or " + c.words[last]
}

// unknownName is the error for a name that is none of the known ones.
func unknownName(what, name string, known []string, remedy string) error {
	if nearest := suggest.Nearest(name, known); nearest != "" {
		remedy = "did you mean " + nearest + "?"
	}
	return fmt.Errorf("there is no %s %q: %s", what, name, remedy)
}

// checkCluster checks the value of a --cluster flag, which may be empty.
func checkCluster(name string, known []string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	return unknownName("cluster", name, nil, "use one of "+strings.Join(union(known), ", "))
}

// union returns the names sorted, each once. It is never nil, so that JSON has an array.
func union(names []string, more ...string) []string {
	all := append(append([]string{}, names...), more...)
	slices.Sort(all)
	return slices.Compact(all)
}
