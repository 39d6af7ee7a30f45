// Package steps runs `gitopsvet split` on a change, and merges its steps one by one on a real controller.
package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/compare"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Step is one step as split prints it.
type Step struct {
	Branch  string `json:"branch"`
	Title   string `json:"title"`
	Confirm string `json:"confirm"`
	Expect  string `json:"expect"`
}

// Plan is what gitopsvet makes of the last commit of a scenario.
type Plan struct {
	// Findings are those of `check` on the change as a whole.
	Findings []compare.Finding
	Steps    []Step
	// Faults says which steps do not pass `check` against the one before.
	Faults []string
	// Scenario has the steps in place of the last commit. It is nil if there are none.
	Scenario *scenario.Scenario
}

type report struct {
	Findings []compare.Finding `json:"findings"`
	Steps    []Step            `json:"steps"`
}

// Split runs check on the last commit of a scenario and, if that has an error or offers split, split and a check of each step.
func Split(ctx context.Context, binary string, s *scenario.Scenario) (Plan, error) {
	clone, err := compare.NewClone(ctx, binary, s)
	if err != nil {
		return Plan{}, err
	}
	defer clone.Close()
	var whole, made report
	passes, err := clone.Run(ctx, "check", "HEAD~1", "HEAD", &whole)
	plan := Plan{Findings: whole.Findings}
	if err != nil || passes && !plan.IsOffered() {
		return plan, err
	}
	_, err = clone.Run(ctx, "split", "HEAD~1", "HEAD", &made)
	if plan.Steps = made.Steps; err != nil || len(plan.Steps) == 0 {
		return plan, err
	}
	revisions := clone.Commits[:len(clone.Commits)-1]
	for _, step := range plan.Steps {
		var answer report
		passes, err := clone.Run(ctx, "check", revisions[len(revisions)-1], step.Branch, &answer)
		if err != nil {
			return plan, err
		}
		if revisions = append(revisions, step.Branch); !passes {
			plan.Faults = append(plan.Faults, fmt.Sprintf("%s does not pass: %v", step.Branch, answer.Findings))
		}
	}
	if plan.Scenario, err = scenario.ReadRepository(ctx, clone.Dir, revisions); err == nil {
		plan.Scenario.Names, plan.Scenario.Root = s.Names, s.Root
	}
	return plan, err
}

// IsOffered reports whether a finding says that split solves it.
func (p Plan) IsOffered() bool {
	return slices.ContainsFunc(p.Findings, func(f compare.Finding) bool { return strings.Contains(f.Help, "gitopsvet split") })
}

// ClaimsAtRisk returns the claims that an error names.
func (p Plan) ClaimsAtRisk() []outcome.ID {
	var claims []outcome.ID
	for _, f := range p.Findings {
		for _, id := range f.Subjects {
			if f.Severity == "error" && id.Kind() == "PersistentVolumeClaim" && !slices.Contains(claims, id) {
				claims = append(claims, id)
			}
		}
	}
	return claims
}
