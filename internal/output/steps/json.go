package steps

import (
	"io"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

type jsonPage struct {
	Version    int            `json:"version"`
	Steps      []jsonStep     `json:"steps"`
	Kept       []string       `json:"kept,omitempty"`
	LeftBehind []jsonObject   `json:"leftBehind,omitempty"`
	LeftOut    []string       `json:"leftOut,omitempty"`
	Findings   []jsonFinding  `json:"findings,omitempty"`
	Unwritten  []string       `json:"unwritten,omitempty"`
	ByHand     []jsonTransfer `json:"byHand,omitempty"`
}

type jsonStep struct {
	Branch  string `json:"branch"`
	Commit  string `json:"commit,omitempty"`
	Title   string `json:"title"`
	Confirm string `json:"confirm,omitempty"`
	Expect  string `json:"expect,omitempty"`
	// Clusters is set where the step has to be confirmed in more than one. Confirm and Expect are then those of the first.
	Clusters []jsonConfirmation `json:"clusters,omitempty"`
	Verdict  check.Verdict      `json:"verdict"`
}

type jsonConfirmation struct {
	Cluster string `json:"cluster"`
	Confirm string `json:"confirm"`
	Expect  string `json:"expect"`
}

type jsonObject struct {
	Object  string `json:"object"`
	Cluster string `json:"cluster"`
}

type jsonFinding struct {
	Rule     string   `json:"rule"`
	Severity string   `json:"severity"`
	Message  string   `json:"message"`
	Help     string   `json:"help"`
	Subjects []string `json:"subjects"`
}

type jsonTransfer struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Cluster string   `json:"cluster"`
	Why     string   `json:"why"`
	Actions []string `json:"actions"`
}

// WriteJSON writes the page for other programs.
func (p Page) WriteJSON(w io.Writer) error {
	page := jsonPage{Version: 1, Steps: []jsonStep{}}
	if len(p.Blockers) > 0 {
		page.Unwritten = p.Unwritten
	} else if len(p.Steps) > 0 {
		page.Kept, page.LeftOut = p.Kept, p.LeftOut
		for i := range p.Steps {
			page.Steps = append(page.Steps, p.jsonStep(i))
		}
		for _, id := range p.LeftBehind {
			page.LeftBehind = append(page.LeftBehind, jsonObject{id.String(), id.Cluster})
		}
	}
	for _, findings := range [][]check.Finding{p.Blockers, p.Warnings} {
		for _, f := range findings {
			page.Findings = append(page.Findings, jsonFinding{f.Rule, f.Severity.String(), f.Message, f.Help, f.Subjects})
		}
	}
	for _, t := range p.ByHand {
		page.ByHand = append(page.ByHand, jsonTransfer{t.From.String(), t.To.String(), t.From.Cluster, t.Why, t.Actions})
	}
	encoded, err := escape.JSON(page)
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

func (p Page) jsonStep(i int) jsonStep {
	step := jsonStep{Branch: p.Branches[i], Title: p.Steps[i].Title, Verdict: p.Steps[i].Result.Verdict()}
	if len(p.Commits) > 0 {
		step.Commit = p.Commits[i]
	}
	for _, c := range p.Steps[i].Confirm {
		for _, cluster := range c.Clusters {
			step.Clusters = append(step.Clusters, jsonConfirmation{cluster, c.Command, c.Expect})
		}
	}
	if len(step.Clusters) > 0 {
		step.Confirm, step.Expect = step.Clusters[0].Confirm, step.Clusters[0].Expect
	}
	if len(step.Clusters) == 1 {
		step.Clusters = nil
	}
	return step
}
