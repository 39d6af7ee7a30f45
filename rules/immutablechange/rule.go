// Package immutablechange finds updates that the API server will refuse.
package immutablechange

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{
	Name: "immutable-change", Doc: doc, Severity: lint.Error, Compares: true,
	YieldsTo: []string{"force-on-stateful"}, NeedsNoOwner: true, Run: run,
}

func run(pass *lint.Pass) {
	remade := map[repograph.ID]bool{}
	for _, fate := range pass.Change.Fates {
		remade[fate.Object.ID] = fate.Outcome.Lost()
	}
	reportReplacedClaims(pass)
	for before, after := range pass.Change.Updates() {
		if remade[after.ID] || after.Manifest.NameVaries || !patchedInPlace(before.Handling, after.Handling.Update) {
			continue
		}
		if refusal := apiserver.ImmutableChange(pass.Change, before, after); refusal != nil && !wasNeverLive(pass.Change.Base, before, refusal.Field) {
			pass.Report(refused(pass.Change, before, after, refusal))
		} else if class := apiserver.UnexpandableClass(pass.Graph, before, after); class != nil {
			pass.Report(lint.Diagnostic{
				At: after.Ref("spec.resources.requests.storage"), Subjects: []repograph.ID{after.ID},
				Message: fmt.Sprintf("%s will fail to apply: it grows, and its storage class does not allow that", after.ID.Title()),
				Related: []repograph.Evidence{{Message: "allowVolumeExpansion is not true", At: class.Ref("allowVolumeExpansion")}},
				Help:    "set `allowVolumeExpansion: true` on the class if its driver can expand volumes, or copy the data to a new claim",
			})
		} else if apiserver.KeepsRollingUpdate(before, after) {
			pass.Report(lint.Diagnostic{
				Severity: lint.Warning, At: after.Ref("spec.strategy.type"), Subjects: []repograph.ID{after.ID},
				Message: fmt.Sprintf("%s can fail to apply: a server-side apply leaves the default rollingUpdate, which Recreate forbids", after.ID.Title()),
				Help:    "first merge `type: RollingUpdate` with its maxSurge and maxUnavailable spelt out, so that the controller owns them",
			})
		}
	}
}

// wasNeverLive reports whether the API server refuses the value that a field has at base.
func wasNeverLive(base *repograph.Graph, before *repograph.Object, field repograph.Path) bool {
	source, problems := schema.NewSet(base).Check(before)
	return slices.ContainsFunc(problems, func(p schema.Problem) bool {
		return p.Field.Within(field) && p.Kind != schema.MissingField && schema.Judge(p, source.Source, before.ID.Kind, before.Handling.Apply) == schema.Refused
	})
}

// reportReplacedClaims finds the claims that can be created as they are written, but never updated.
func reportReplacedClaims(pass *lint.Pass) {
	for claim := range pass.Graph.Objects() {
		if claim.Handling.Update != repograph.Refused || claim.ID.GroupKind() != repograph.Claim {
			continue
		}
		before := pass.Change.Base.Object(claim.ID)
		if !pass.All && !isNewlyRefused(before, claim) {
			continue
		}
		d := lint.Diagnostic{
			At: claim.Handling.Why.At, Subjects: []repograph.ID{claim.ID}, Cause: claim.Owner.ID.Qualified(), Help: claim.Handling.Remedy,
			Message: fmt.Sprintf("%s will fail on each sync once it is bound: %s", claim.ID.Title(), claim.Handling.Why.Message),
		}
		if claim.Handling.SentOnlyIfChanged && !claim.IsSentOver(before) {
			d.Severity, d.Message = lint.Warning, fmt.Sprintf("any later edit of %s will fail: %s", claim.ID.Title(), claim.Handling.Why.Message)
		}
		pass.Report(d)
	}
}

// isNewlyRefused reports whether base was spared the refusal of a claim. Before is nil for a new one.
func isNewlyRefused(before, claim *repograph.Object) bool {
	if before == nil || before.Handling.Update != repograph.Refused {
		return true
	}
	return before.Handling.SentOnlyIfChanged && claim.IsSentOver(before)
}

// patchedInPlace heeds base too, since controllers also read a force marker from the live object.
// A Job that this change makes impossible to apply is left to static-job-name.
func patchedInPlace(live repograph.Handling, after repograph.Update) bool {
	before := live.Update
	isLeftoverHook := before == repograph.Replaced && !live.RemovedAfterRun && !live.OutsideRelease
	if after == repograph.Refused {
		return before == repograph.Refused
	}
	return after == repograph.Patched && (before == repograph.Patched || before == repograph.Skipped || isLeftoverHook)
}

func refused(change *repograph.Change, before, after *repograph.Object, refusal *apiserver.Refusal) lint.Diagnostic {
	field := refusal.Field
	d := lint.Diagnostic{
		At: after.At(field), Subjects: []repograph.ID{after.ID},
		Message: fmt.Sprintf("%s will fail to apply: %s", after.ID.Title(), refusal),
		Related: []repograph.Evidence{{Message: "the live value" + valueOf(before, field), At: before.At(field)}, after.Handling.Why},
		Help:    "undo that edit, or rename the object so that a new one is created",
	}
	switch replace := after.Owner.ReplaceJob; {
	case change.Head.HoldsData(after.ID.GroupKind()):
		d.Help = "undo that edit, or make a new one under another name and copy the data"
	case after.ID.GroupKind() != repograph.Job && after.Manifest.Origin.Template != "":
		d.Help = "delete it by hand as the change merges, so that " + after.Owner.ID.Title() + " creates it again; or stay on this version of the chart"
	case after.ID.GroupKind() != repograph.Job:
	case after.Handling.Remedy != "":
		d.Help = after.Handling.Remedy
	case replace.Key != "":
		d.Help = fmt.Sprintf("annotate it with `%s` if it may run again, or rename it", replace)
		if after.Owner.Engine == repograph.ArgoCD {
			d.Help += "; to run it at each sync, as a migration does, make it a hook with `argocd.argoproj.io/hook: Sync`"
		}
	}
	if after.ID.GroupKind() == repograph.CRD && field == "spec.versions" {
		d.Message = after.ID.Title() + " will fail to apply: it drops the version in which its objects are stored"
		d.Help = "keep that version in the list until the objects are migrated and it has left status.storedVersions"
	}
	if after.ID.GroupKind() == repograph.Claim && field == "spec.resources.requests.storage" {
		d.Message = after.ID.Title() + " will fail to apply: a claim can't shrink"
	}
	if apiserver.JobExpires(before) {
		d.Severity = lint.Warning
		d.Message = fmt.Sprintf("%s can fail to apply until the old Job expires: %s", after.ID.Title(), refusal)
	}
	if commit, reverts := change.Reverts[after.ID]; reverts {
		d.Severity = lint.Warning
		d.Message = fmt.Sprintf("%s can fail to apply: %s, and this takes back the edit of %s", after.ID.Title(), refusal, commit)
		d.Help = "merge it if that edit never applied; if the object was made anew since, " + d.Help
	}
	return d
}

// valueOf quotes a short value, since the line that a finding shows may only be a chart's version.
func valueOf(object *repograph.Object, field repograph.Path) string {
	const longest = 120
	if value := apiserver.ValueAt(object, field); value != "" && len(value) <= longest && object.Manifest.Origin.Template != "" {
		return " is " + value
	}
	return ""
}
