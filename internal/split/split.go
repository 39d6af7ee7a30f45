// Package split turns a dangerous change into steps that are each safe to merge.
//
// The controllers propose precautions. This package writes them into the files, and keeps those
// with which every step passes the check. It knows nothing of why a precaution works.
package split

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Checked is a finished check of one revision against another.
type Checked struct {
	Result *check.Result
	Change *repograph.Change
}

// Input is a checked change, and the means to judge others.
type Input struct {
	Checked
	Base, Head  *tree.Tree
	Controllers controller.All
	// Check checks the last of some revisions against the one before it. The first is Base.
	Check func(revisions []*tree.Tree) (Checked, error)
	// Render renders one revision.
	Render func(*tree.Tree) *repograph.Graph
	// Messages are those of the user's commits, and Waivers those that the messages and the command line give.
	Messages []string
	Waivers  []check.Waiver
}

// Plan is the steps of a change. With neither steps nor blockers, the change is safe as it is.
type Plan struct {
	// Steps are safe to merge only if there are no Blockers.
	Steps []Step
	// Solved holds the findings of the change that the precautions take away.
	Solved []check.Finding
	// Blockers are the errors that no steps take away, and Warnings the dangers that stay and do not block.
	Blockers, Warnings []check.Finding
	// Kept says how the last step differs from what the user wrote, apart from corrected names and paths.
	Kept []string
	// LeftBehind holds the objects that the change would delete, and that the steps leave in the cluster.
	LeftBehind []repograph.ID
	// Unwritten says which edits might have helped, and have no place in the files.
	Unwritten []string
	// ByHand says how a person carries over the data that no step can.
	ByHand []Transfer
}

// UnsafeMoves returns the moves that stay unsafe: those that block, or all if nothing could be solved.
func (p *Plan) UnsafeMoves() []check.Finding {
	left := p.Blockers
	if len(p.Solved) == 0 {
		left = slices.Concat(left, p.Warnings)
	}
	return slices.DeleteFunc(slices.Clone(left), func(f check.Finding) bool { return f.Rule != unsafeMove })
}

// Step is one commit.
type Step struct {
	Files *tree.Tree
	// HasChange is set for a step whose files come from head, and not from base.
	HasChange      bool
	Title, Message string
	// Confirm shows that the step is live. The last step needs none.
	Confirm []Confirmation
	Checked
}

// HasAdvice reports whether any precaution is known for a finding of a change. It renders nothing.
func HasAdvice(in Input) bool {
	return len(newSearch(in).newTasks(in.Checked)) > 0
}

// Make plans the steps of a change. The error is that of a check.
func Make(in Input) (*Plan, error) {
	s := newSearch(in)
	s.tasks = s.newTasks(in.Checked)
	if len(s.tasks) == 0 && !in.Result.Has(lint.Error) {
		return &Plan{Warnings: dangers(in.Result)}, nil
	}
	if err := s.fixMentions(); err != nil {
		return nil, err
	}
	steps, err := s.run()
	if err != nil {
		return nil, err
	}
	return s.plan(steps), nil
}

const (
	unsafeMove       = "unsafe-move"
	destructivePrune = "destructive-prune"
	applyOrder       = "apply-order"
	duplicateOwner   = "duplicate-owner"
)

// dangerRules are those whose warnings are worth a step too.
var dangerRules = []string{unsafeMove, "helm-reinstall", "stuck-deletion", duplicateOwner}

// dangers returns the errors of a result, and the warnings that steps may take away.
func dangers(result *check.Result) []check.Finding {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f check.Finding) bool {
		return f.Severity != lint.Error && (f.Severity != lint.Warning || !slices.Contains(dangerRules, f.Rule))
	})
}

// isAbout reports whether a finding names any of some objects.
func isAbout(f check.Finding, objects ...repograph.ID) bool {
	return slices.ContainsFunc(objects, func(id repograph.ID) bool {
		isNamed := slices.Contains(f.Subjects, id.String()) || slices.Contains(f.Subjects, id.Qualified())
		return isNamed && slices.Contains(f.Clusters, id.Cluster)
	})
}

// isLike reports whether two findings, perhaps of different steps, are about the same fault.
func isLike(a, b check.Finding) bool {
	return a.Rule == b.Rule && slices.ContainsFunc(a.Subjects, func(subject string) bool { return slices.Contains(b.Subjects, subject) })
}

func (s *search) plan(steps []Step) *Plan {
	plan := &Plan{LeftBehind: s.leftBehind(steps)}
	var left []check.Finding
	for _, step := range steps {
		left = append(left, dangers(step.Result)...)
	}
	left = append(left, s.abandonedData(plan.LeftBehind)...)
	for _, f := range left {
		if f.Severity == lint.Error {
			plan.Blockers = appendNew(plan.Blockers, f)
		} else {
			plan.Warnings = appendNew(plan.Warnings, f)
		}
	}
	for _, t := range s.tasks {
		for _, edit := range t.precaution().Kept {
			plan.Kept = append(plan.Kept, edit.String())
		}
		for _, f := range dangers(s.Result) {
			isLeft := slices.ContainsFunc(left, func(other check.Finding) bool { return isLike(f, other) && other.Severity == f.Severity })
			if t.chosen != none && isAbout(f, t.Objects...) && !isLeft {
				plan.Solved = appendNew(plan.Solved, f)
			}
		}
		if t.chosen == none && t.unwritten != "" {
			plan.Unwritten = append(plan.Unwritten, t.unwritten)
		}
	}
	plan.Kept, plan.Unwritten = distinct(plan.Kept), distinct(plan.Unwritten)
	if len(plan.Blockers)+len(plan.Warnings) > 0 {
		plan.ByHand = transfers(steps[len(steps)-1].Change, s.Change)
	}
	if len(steps) > 1 || len(plan.Kept) > 0 || s.Result.Has(lint.Error) {
		plan.Steps = s.describe(steps)
	}
	return plan
}

func appendNew(findings []check.Finding, f check.Finding) []check.Finding {
	if slices.ContainsFunc(findings, func(other check.Finding) bool { return other.Fingerprint == f.Fingerprint }) {
		return findings
	}
	return append(findings, f)
}

// distinct drops the repeats from a list, and keeps its order.
func distinct[T comparable](list []T) []T {
	var kept []T
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// leftBehind returns the objects that the change deletes for good, and that no step deletes or applies.
func (s *search) leftBehind(steps []Step) []repograph.ID {
	isDealtWith := map[repograph.ID]bool{}
	for _, step := range steps {
		for _, fate := range step.Change.Fates.With(repograph.Deleted, repograph.Stuck, repograph.Unknown) {
			isDealtWith[s.names.inChange(fate.Object.ID)] = true
		}
	}
	for object := range steps[len(steps)-1].Change.Head.InGit().Objects() {
		isDealtWith[s.names.inChange(object.ID)] = true
	}
	return s.Change.Fates.With(repograph.Deleted).Where(func(fate *repograph.Fate) bool {
		id := fate.Object.ID
		return !isDealtWith[id] && !isDealtWith[id.In("")] && len(s.Change.Base.Copies(id)) > 0 // or else it is a StatefulSet's claim
	}).IDs()
}

// abandonedData returns the errors about lost data that would go quiet only because the steps leave that data behind.
func (s *search) abandonedData(leftBehind []repograph.ID) []check.Finding {
	lost := s.Change.Fates.Losses().Where(func(fate *repograph.Fate) bool { return slices.Contains(leftBehind, fate.Object.ID) })
	return slices.DeleteFunc(dangers(s.Result), func(f check.Finding) bool {
		return f.Rule != destructivePrune || !isAbout(f, lost.IDs()...)
	})
}
