// Package steps prints the plan that split makes, for people and for other programs.
package steps

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/internal/split"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Page is a plan, and what was done with it.
type Page struct {
	*split.Plan
	// Branches has a name for each step. Commits is empty unless they were created.
	Branches, Commits []string
	// LeftOut holds the untracked files that no step has.
	LeftOut []string
	// Remote and Target are where the steps are to be merged. Either may be empty.
	Remote, Target string
	// IsUncommitted is set when the change is still in the working tree or the index.
	IsUncommitted bool
}

// WriteText writes the page for a terminal.
func (p Page) WriteText(w io.Writer, colored bool) error {
	s := &screen.Screen{Colored: colored}
	switch {
	case len(p.Blockers) > 0:
		p.writeBlockers(s)
	case len(p.Steps) > 0:
		p.writeSteps(s)
	case len(p.Warnings) > 0:
		s.Line("The change is not blocked, and no steps can take its warnings away.")
	default:
		s.Line("The change is safe as it is, so it needs no steps.")
	}
	writeFindings(s, p.Warnings, color.FgYellow)
	for _, transfer := range p.ByHand {
		s.Line()
		s.Line(s.Paint(transfer.Why), " To carry the data over:")
		for i, action := range transfer.Actions {
			s.Line(s.Paint(fmt.Sprintf("  %d. %s", i+1, action)))
		}
	}
	_, err := io.WriteString(w, escape.Commands(s.String()))
	return err
}

func (p Page) writeBlockers(s *screen.Screen) {
	s.Line(s.Paint("No steps can make this change safe.", color.Bold), " Deal with this first, and run it again:")
	writeFindings(s, p.Blockers, color.FgRed)
	if len(p.Unwritten) > 0 {
		s.Line()
		s.Line("These edits could help, but no plain text in this repository makes them without changing other objects. Make them by hand:")
		for _, edit := range p.Unwritten {
			s.Line("  ", s.Paint(edit))
		}
	}
}

func writeFindings(s *screen.Screen, findings []check.Finding, tint color.Attribute) {
	for _, f := range findings {
		s.Line()
		s.Line(s.Paint(f.Location.Path), ": ", s.Paint(f.Severity.String()+":", tint, color.Bold), " ", s.Paint(f.Message+" ["+f.Rule+"]"))
		if f.Help != "" {
			s.Line("  help: ", s.Paint(f.Help))
		}
	}
}

func (p Page) writeSteps(s *screen.Screen) {
	count := screen.Count(len(p.Steps), "step")
	if len(p.Commits) == 0 {
		s.Line("The change takes ", count, ". No branch was created.")
	} else {
		s.Line("The change takes ", count, ". Merge each branch alone, in this order.")
	}
	for i, step := range p.Steps {
		s.Line()
		s.Line(s.Paint(fmt.Sprintf("%d. %s", i+1, step.Title), color.Bold))
		if len(p.Commits) > 0 {
			p.writeMerge(s, p.Branches[i])
		}
		for _, c := range step.Confirm {
			where := ""
			if len(step.Result.Clusters) > 1 {
				where = " in " + strings.Join(c.Clusters, " and in ")
			}
			s.Line(s.Paint("   confirm: " + c.Command))
			s.Line(s.Paint("   wait until it prints" + where + ": " + strings.ReplaceAll(c.Expect, "\n", ", then ")))
		}
		if !step.Result.IsComplete() {
			part := step.Result.NotChecked[0]
			s.Line(s.Paint("   not fully checked: "+strings.TrimPrefix(part.Subject+": "+part.Reason, ": "), color.FgYellow))
		}
	}
	writeList(s, "The last step differs from your change. It keeps:", p.Kept)
	writeList(s, "Your change would delete these, and the steps leave them in the cluster. Delete them by hand afterwards:", titles(p.LeftBehind))
	writeList(s, "No step has these untracked files, which nothing reads. To include one, `git add` it:", p.LeftOut)
	if len(p.Commits) > 0 && p.IsUncommitted && p.Target != "" {
		s.Line()
		s.Line("Your working tree is as you left it. Once the last step is merged, set it aside and catch up:")
		s.Line(s.Paint("  git stash --include-untracked && git switch " + quote(p.Target) + " && git pull --ff-only"))
	}
}

func (p Page) writeMerge(s *screen.Screen, branch string) {
	if p.Remote == "" || p.Target == "" {
		s.Line(s.Paint("   branch:  " + branch))
		return
	}
	push := "git push " + quote(p.Remote) + " "
	s.Line(s.Paint("   review:  " + push + quote(branch)))
	s.Line(s.Paint("   or push: " + push + quote(branch+":"+p.Target)))
}

func writeList(s *screen.Screen, heading string, items []string) {
	if len(items) > 0 {
		s.Line()
		s.Line(heading)
	}
	for _, item := range items {
		s.Line("  ", s.Paint(item))
	}
}

func titles(ids []repograph.ID) []string {
	var names []string
	for _, id := range ids {
		names = append(names, id.Title()+" in "+id.Cluster)
	}
	return names
}

func quote(word string) string {
	quoted, _ := syntax.Quote(word, syntax.LangBash) // it fails only for a NUL, which git does not allow
	return quoted
}
