// Package compare holds what gitopsvet says of a change against what the controllers did with it.
// It runs the program, and reads only the JSON that the manual documents.
package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Answer is what `gitopsvet check` and `gitopsvet plan` say of a change.
type Answer struct {
	Findings []Finding `json:"findings"`
	Changes  []Change  `json:"changes"`
}

// Finding is one finding of `check`.
type Finding struct {
	Rule     string       `json:"rule"`
	Severity string       `json:"severity"`
	Message  string       `json:"message"`
	Help     string       `json:"help"`
	Subjects []outcome.ID `json:"subjects"`
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s [%s]", f.Severity, f.Message, f.Rule) }

func (f Finding) isError() bool { return f.Severity == "error" }
func (f Finding) isNote() bool  { return f.Severity == "note" }

func (f Finding) mainSubject() outcome.ID {
	if len(f.Subjects) == 0 {
		return ""
	}
	return f.Subjects[0]
}

func (f Finding) namesAny(ids []outcome.ID) bool {
	return slices.ContainsFunc(f.Subjects, func(id outcome.ID) bool { return slices.Contains(ids, id) })
}

// Change is one step of `plan`.
type Change struct {
	Action  string     `json:"action"`
	Object  outcome.ID `json:"object"`
	From    outcome.ID `json:"from"`
	To      outcome.ID `json:"to"`
	Outcome string     `json:"outcome"`
	Fields  []string   `json:"fields"`
}

// Ask runs a gitopsvet binary on the last step of a scenario.
func Ask(ctx context.Context, binary string, s *scenario.Scenario) (Answer, error) {
	clone, err := NewClone(ctx, binary, s)
	if err != nil {
		return Answer{}, err
	}
	defer clone.Close()
	var answer Answer
	for _, command := range []string{"check", "plan"} {
		if _, err := clone.Run(ctx, command, "HEAD~1", "HEAD", &answer); err != nil {
			return Answer{}, err
		}
	}
	return answer, nil
}

// plans reports whether the plan has an action for an object.
func (a Answer) plans(action string, id outcome.ID) bool {
	return slices.ContainsFunc(a.Changes, func(c Change) bool { return c.Action == action && c.Object == id })
}

// objectsOf returns the objects of an owner that the plan has a step for.
func (a Answer) objectsOf(owner outcome.ID) []outcome.ID {
	var ids []outcome.ID
	for _, c := range a.Changes {
		if c.From == owner || c.To == owner {
			ids = append(ids, c.Object)
		}
	}
	return ids
}

// concerns returns the objects that a finding could name if it were about a trouble.
func (a Answer) concerns(trial outcome.Trial, t outcome.Trouble) []outcome.ID {
	// A finding about a child that has its own trouble says nothing of the parent's.
	objects := slices.DeleteFunc(slices.Concat(t.Involves, a.objectsOf(t.Object)), func(id outcome.ID) bool {
		return trial.Trouble(id) != nil && id.Kind() != "ApplicationSet"
	})
	return slices.Concat([]outcome.ID{t.Object}, t.WaitsFor, objects)
}
