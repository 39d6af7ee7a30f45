package vet

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The scopes of Options.
const (
	Everything      = load.Everything
	TouchedClusters = load.TouchedClusters
	TouchedOwners   = load.TouchedOwners
)

// fileRules say the same however many owners are left unbuilt, since an outline tells which files an owner reads.
var fileRules = []string{"unchecked-change", "stale-path", "unlisted-file"}

// needsEverything reports whether a result from a part of the repository must be confirmed on all of it.
// An unbuilt owner may provide what a finding misses, or add to its subjects.
func needsEverything(result *lint.Result, change *repograph.Change) bool {
	isPartial := slices.ContainsFunc(change.Head.Owners, func(owner *repograph.Owner) bool { return owner.Unbuilt })
	return isPartial && (slices.ContainsFunc(result.Findings, func(f lint.Finding) bool { return !slices.Contains(fileRules, f.Rule) }) ||
		slices.ContainsFunc(result.Waived, func(w lint.Waived) bool { return w.Rule != "gap" }))
}
