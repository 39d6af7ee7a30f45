package helmreinstall

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules/internal/loss"
)

// reportSecondCopy is for a renamed Application whose old release stays in the cluster, or leaves its data there.
// What the rename deletes is destructive-prune's finding.
func reportSecondCopy(pass *lint.Pass, app *repograph.Owner, rename repograph.Reinstall) {
	former, formerFate := pass.Change.Base.Owner(rename.Former), pass.Change.Fates.Of(rename.Former)
	left := leftBehind(pass, former, app)
	objectsStay := formerFate == nil || formerFate.SparesObjects || formerFate.Outcome == repograph.Orphaned // a root has no fate
	if staysUnseen := objectsStay && !former.Complete(); len(left) == 0 && !staysUnseen {
		return
	}
	d := lint.Diagnostic{
		At: rename.At, Subjects: []repograph.ID{app.ID, former.ID}, Help: rename.Remedy,
		Related: []repograph.Evidence{{Message: "its name until now", At: former.Ref("metadata.name")}},
	}
	verb := "will"
	if !rename.Certain {
		d.Severity, verb = lint.Warning, "can"
	}
	d.Message = fmt.Sprintf("%s %s start a second copy beside the first: with no releaseName, its release is renamed from %s to %s",
		app.ID.Title(), verb, rename.From, rename.To)
	var data []string
	for _, id := range left {
		if pass.Graph.HoldsData(id.GroupKind()) {
			data = append(data, id.Title())
		}
	}
	if len(data) > 0 {
		d.Message += "; the new one starts empty, and the data stays behind in " + loss.List(data)
	} else if len(left) > 0 {
		d.Message += "; " + left[0].Title() + " runs on"
	}
	pass.Report(d)
}

// leftBehind returns the workloads and data of the former Application that stay, and that the new one does not adopt.
func leftBehind(pass *lint.Pass, former, app *repograph.Owner) []repograph.ID {
	objects := slices.Clone(former.Objects)
	for _, fate := range pass.Change.Fates.With(repograph.Orphaned) {
		if fate.Object.Owner == former && !slices.Contains(objects, fate.Object) {
			objects = append(objects, fate.Object) // the claim of a StatefulSet
		}
	}
	var left []repograph.ID
	for _, object := range objects {
		kind, fate := object.ID.GroupKind(), pass.Change.Fates.Of(object.ID)
		isDeleted := fate != nil && fate.Outcome.Lost()
		isAdopted := slices.ContainsFunc(app.Objects, func(other *repograph.Object) bool { return other.ID == object.ID })
		if (pass.Graph.HoldsData(kind) || loss.KeepsRunning(kind)) && !isDeleted && !isAdopted {
			left = append(left, object.ID)
		}
	}
	return left
}
