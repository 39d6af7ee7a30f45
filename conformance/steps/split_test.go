package steps

import (
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/conformance/compare"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

func TestOnlyAnErrorPutsAClaimAtRisk(t *testing.T) {
	const data, cache, settings = "PersistentVolumeClaim/shop/data", "PersistentVolumeClaim/shop/cache", "ConfigMap/shop/settings"
	plan := Plan{Findings: []compare.Finding{
		{Severity: "error", Subjects: []outcome.ID{data, settings}},
		{Severity: "error", Subjects: []outcome.ID{data}},
		{Severity: "warning", Subjects: []outcome.ID{cache}},
	}}
	if got := plan.ClaimsAtRisk(); !slices.Equal(got, []outcome.ID{data}) {
		t.Errorf("got %v, want only %s", got, data)
	}
}

func TestSplitIsOfferedByAFindingsHelp(t *testing.T) {
	for help, want := range map[string]bool{"run `gitopsvet split`": true, "undo that edit": false} {
		if got := (Plan{Findings: []compare.Finding{{Help: help}}}).IsOffered(); got != want {
			t.Errorf("%q: got %v, want %v", help, got, want)
		}
	}
}
