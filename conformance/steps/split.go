// Package steps runs `gitopsvet split` on a change, and merges its steps one by one on a real controller.
package steps

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	home, err := os.MkdirTemp("", "gitopsvet-steps-")
	if err != nil {
		return Plan{}, err
	}
	defer os.RemoveAll(home)
	repo := filepath.Join(home, "repo")
	commits, err := s.Import(ctx, repo)
	if err != nil {
		return Plan{}, err
	}
	run := func(command, base, head string) (answer report, passes bool, err error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, binary, command, "--format", "json", "--base", base, "--head", head, "--no-cache")
		cmd.Dir, cmd.Stderr = repo, &stderr
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil && cmd.ProcessState.ExitCode() != 1 {
			return report{}, false, fmt.Errorf("gitopsvet %s: %w: %s", command, err, stderr.Bytes())
		}
		passes, err = err == nil, json.Unmarshal(out, &answer)
		return answer, passes, err
	}
	whole, passes, err := run("check", "HEAD~1", "HEAD")
	plan := Plan{Findings: whole.Findings}
	if err != nil || passes && !plan.IsOffered() {
		return plan, err
	}
	made, _, err := run("split", "HEAD~1", "HEAD")
	if plan.Steps = made.Steps; err != nil || len(plan.Steps) == 0 {
		return plan, err
	}
	revisions := commits[:len(commits)-1]
	for _, step := range plan.Steps {
		answer, passes, err := run("check", revisions[len(revisions)-1], step.Branch)
		if err != nil {
			return plan, err
		}
		if revisions = append(revisions, step.Branch); !passes {
			plan.Faults = append(plan.Faults, fmt.Sprintf("%s does not pass: %v", step.Branch, answer.Findings))
		}
	}
	if plan.Scenario, err = scenario.ReadRepository(ctx, repo, revisions); err == nil {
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
