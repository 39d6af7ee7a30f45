package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/compare"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// Name returns the controller and the seed.
func (r Result) Name() string { return fmt.Sprintf("%s %d", r.Controller, r.Seed) }

// Explain returns the edits, what the controllers did, what gitopsvet said, and where the two differ.
func (r Result) Explain() string {
	var text strings.Builder
	text.WriteString(r.Case.Comment + Observed(r.Versions, r.Trials))
	for _, finding := range r.Answer.Findings {
		fmt.Fprintf(&text, "said %s\n", finding)
	}
	for _, difference := range r.Differences {
		fmt.Fprintf(&text, "DIFFERS %s\n", difference)
	}
	return text.String()
}

// Observed returns one `observed:` line for each different outcome.
func Observed(versions string, trials outcome.Trials) string {
	var text strings.Builder
	for _, trial := range trials {
		fmt.Fprintf(&text, "observed: %s, %s: %s\n", versions, strings.Trim(fmt.Sprint(trial.Orders), "[]"), trial.Summary())
	}
	return text.String()
}

// Figures returns the counts for the results of one controller. Each counts changes, and a change can differ in several ways.
func Figures(results []Result) string {
	count := func(test func(Result) bool) int {
		return len(slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !test(r) }))
	}
	inSomeTrial := func(test func(outcome.Trial) bool) int {
		return count(func(r Result) bool { return slices.ContainsFunc(r.Trials, test) })
	}
	agree := count(func(r Result) bool { return len(r.Differences) == 0 })
	percent := 100 * float64(agree) / float64(len(results))
	text := fmt.Sprintf("%s: %d of %d agree (%.1f%%)\n", results[0].Versions, agree, len(results), percent)
	row := func(n int, what string) { text += fmt.Sprintf("%6d %s\n", n, what) }
	losesState := func(t outcome.Trial) bool { return slices.ContainsFunc(t.Lost(), compare.IsStateful) }
	row(inSomeTrial(losesState), "lost a claim, a StatefulSet or a Namespace")
	row(inSomeTrial(func(t outcome.Trial) bool { return len(t.Troubles) > 0 }), "left something failing or hanging")
	row(count(func(r Result) bool { return r.UnseenRaces > 0 }), "have an error about a race that no trial lost")
	for _, kind := range compare.Kinds {
		row(count(func(r Result) bool { return slices.Contains(r.Kinds(), kind) }), string(kind))
	}
	return text
}
