package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var upgradeHook = repograph.Annotation{Key: "helm.sh/hook", Value: "post-install,post-upgrade"}

// handle says how Helm treats one object. Hooks and the files of crds/ are no part of the release,
// so it never removes them.
func (s releaseSpec) handle(object *repograph.Object) repograph.Handling {
	m := object.Manifest
	events, policies := helm.Hooks(m), helm.HookDeletePolicies(m)
	stays := len(events) > 0 || helm.InCRDsFolder(m) || strings.EqualFold(strings.TrimSpace(m.Annotations[helm.Keep.Key]), helm.Keep.Value)
	h := repograph.Handling{Guarded: stays, OutlivesOwner: stays, Restored: s.DriftDetection.Mode == "enabled" && !s.Suspend && len(events) == 0}
	h.Apply = repograph.ServerSideApply
	h.Order = s.order(m)
	update := func(update repograph.Update, annotation, why string) {
		h.Update, h.Why = update, repograph.Evidence{Message: why, At: object.Ref("metadata.annotations[" + annotation + "]")}
	}
	const policyKey = "helm.sh/hook-delete-policy"
	switch succeeded := slices.Contains(policies, "hook-succeeded"); {
	case helm.InCRDsFolder(m) && s.Upgrade.CRDs != "CreateReplace":
		h.Update, h.Why = repograph.Skipped, repograph.Evidence{Message: "Helm never updates what is in crds/", At: object.Ref("")}
	case len(events) == 0:
	case s.Upgrade.DisableHooks || !slices.Contains(events, "pre-upgrade") && !slices.Contains(events, "post-upgrade"):
		update(repograph.Skipped, upgradeHook.Key, "this hook does not run on an upgrade")
	case len(policies) == 0 || slices.Contains(policies, "before-hook-creation") || succeeded && slices.Contains(policies, "hook-failed"):
		update(repograph.Replaced, upgradeHook.Key, "Helm makes a hook anew on each upgrade")
	case succeeded:
		update(repograph.ReplacedOnSuccess, policyKey, "Helm deletes this hook only after it succeeds")
		h.Remedy = "add before-hook-creation to " + policyKey
	}
	return h
}

func decideRelease(h controller.Handover) controller.Verdict {
	owner, m := h.Object.Owner, h.Object.Manifest
	var why repograph.Evidence
	switch reinstall, reinstalls := findReinstall(h.Base, h.Head, owner.ID); {
	case h.OwnerFate.Lost() && !releaseSpecOf(owner).Suspend:
		why = repograph.Evidence{Message: "deleting " + owner.ID.Title() + " uninstalls its chart", At: owner.Ref("metadata.name")}
	case h.OwnerFate.Lost() || h.Successor == nil || releaseSpecOf(h.Successor).Suspend:
		return controller.Verdict{}
	case reinstalls && reinstall.Certain:
		why = repograph.Evidence{Message: "Helm uninstalls the release first, because its " + reinstall.What + " changes", At: reinstall.At}
	case h.Stays():
		return controller.Verdict{}
	case !h.Current.Drops(h.Object.ID):
		return controller.Verdict{Action: controller.Unknown}
	default:
		why = repograph.Evidence{Message: "the upgrade of " + owner.ID.Title() + " deletes what its chart no longer gives", At: h.Successor.Ref("metadata.name")}
	}
	switch {
	case slices.Contains(helm.HookDeletePolicies(m), "hook-succeeded") && len(helm.Hooks(m)) > 0 && h.Next == nil:
		return controller.Verdict{Action: controller.Unknown} // it is there only if its last run failed
	case h.Object.Handling.Guarded:
		return controller.Verdict{}
	}
	// Helm deletes by name, so it makes no difference whether another owner has applied the object by then.
	return controller.Verdict{
		Action: controller.Delete, Why: []repograph.Evidence{why}, Guard: helm.Keep,
		Remedy: fmt.Sprintf("first have the chart give it the annotation `%s`, and let that reconcile", helm.Keep),
	}
}

// releaseTarget is what Helm knows a release by.
type releaseTarget struct{ name, namespace, storage string }

func (s releaseSpec) target(id repograph.ID) releaseTarget {
	const longest, hashed = 53, 12
	name := id.Name
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > longest && !repograph.HasPlaceholder(name) {
		name = fmt.Sprintf("%s-%x", name[:longest-hashed-1], sha256.Sum256([]byte(name)))[:longest]
	}
	return releaseTarget{name, cmp.Or(s.TargetNamespace, id.Namespace), cmp.Or(s.StorageNamespace, id.Namespace)}
}

// findReinstall reports whether a HelmRelease that is in both revisions is uninstalled on the way.
func findReinstall(base, head *repograph.Graph, id repograph.ID) (repograph.Reinstall, bool) {
	before, after := base.Owner(id), head.Owner(id)
	if before == nil || after == nil || id.GroupKind() != repograph.HelmRelease || sameRelease(base, head, before, after) {
		return repograph.Reinstall{}, false
	}
	was, is := releaseSpecOf(before), releaseSpecOf(after)
	from, to := was.target(id), is.target(id)
	nameField := "spec.releaseName"
	if is.ReleaseName == "" && was.TargetNamespace != is.TargetNamespace {
		nameField = "spec.targetNamespace"
	}
	changeOf := func(what, from, to, field, remedy string) repograph.Reinstall {
		return repograph.Reinstall{What: what, From: from, To: to, At: after.Ref(field), Remedy: remedy, Certain: true}
	}
	changes := []repograph.Reinstall{
		changeOf("storage namespace", from.storage, to.storage, "spec.storageNamespace", "keep `storageNamespace: "+from.storage+"`"),
		changeOf("target namespace", from.namespace, to.namespace, "spec.targetNamespace", "keep the release in "+from.namespace+", or move its data first"),
		changeOf("release name", from.name, to.name, nameField, "set `releaseName: "+from.name+"`"),
	}
	if is.Upgrade.ChartNameChangeStrategy != "InPlaceUpdate" {
		old, current := was.chartName(base, before), is.chartName(head, after)
		// An address that stays the same holds the same chart, whichever side was downloaded.
		if old.guess != current.guess || old.known != "" && current.known != "" {
			changes = append(changes, repograph.Reinstall{
				What: "chart name", From: cmp.Or(old.known, old.guess), To: cmp.Or(current.known, current.guess), At: current.at,
				Remedy:  "set `upgrade.chartNameChangeStrategy: InPlaceUpdate` (helm-controller 1.6 or later)",
				Certain: old.known != "" && current.known != "",
			})
		}
	}
	for _, change := range changes {
		if change.From != change.To && change.From != "" && change.To != "" && !repograph.HasPlaceholder(change.From+change.To) {
			change.Certain = change.Certain && !is.Suspend
			return change, true
		}
	}
	return repograph.Reinstall{}, false
}

// sameRelease reports whether nothing that names a release or its chart has changed.
func sameRelease(base, head *repograph.Graph, before, after *repograph.Owner) bool {
	return before.Chart == after.Chart && before.Object.Manifest.Equal(after.Object.Manifest) &&
		!slices.ContainsFunc(after.References, func(reference repograph.Reference) bool {
			was, is := base.Object(reference.Target), head.Object(reference.Target)
			return reference.Role == repograph.Source && was != nil && is != nil && !was.Manifest.Equal(is.Manifest)
		})
}

// chartName is the name in Chart.yaml, which the address of an OCIRepository only hints at.
type chartName struct {
	known, guess string
	at           repograph.Ref
}

func (s releaseSpec) chartName(g *repograph.Graph, owner *repograph.Owner) chartName {
	chart := s.chart(owner.ID, func(id repograph.ID) *repograph.Manifest {
		return cmp.Or(g.Object(id), &repograph.Object{}).Manifest
	})
	name := chartName{known: owner.Chart, at: owner.Ref("spec.chart.spec.chart")}
	if s.ChartRef.Name != "" {
		name.at = owner.Ref("spec.chartRef.name")
	}
	switch source := g.Object(chart.SourceRef.from(owner.ID, sourceGroup)); {
	case chart.SourceRef.Kind == helmRepository && chart.Chart != "":
		name.guess = path.Base(chart.Chart)
		name.known = cmp.Or(name.known, name.guess)
	case chart.SourceRef.Kind == ociRepository && source != nil:
		name.guess, name.at = path.Base(manifest.Spec[chartSource](source.Manifest).URL), source.Ref("spec.url")
	}
	return name
}
