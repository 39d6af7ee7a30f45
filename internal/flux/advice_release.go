package flux

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// adviseOnReleases is for a HelmRelease that is renamed, or that changes what Helm knows it by.
func adviseOnReleases(change *repograph.Change) []controller.Advice {
	var advice []controller.Advice
	for _, before := range change.Base.Owners {
		if before.ID.GroupKind() != repograph.HelmRelease {
			continue
		}
		one := controller.Advice{Problem: controller.Reinstalls, Owner: before.ID, Objects: []repograph.ID{before.ID}}
		if _, reinstalls := change.Reinstalls[before.ID]; reinstalls {
			one.Options = reinstallOptions(change, before, change.Head.Owner(before.ID))
		} else if heir := renamedRelease(change, before); heir != nil {
			p := suspendRelease(before)
			p.Kept, p.MoveTitle = sameTarget(before, heir), "Move the release to "+controller.Named(heir.ID)
			p.Why += " " + heir.ID.Title() + " then names the same Helm release, and upgrades it."
			one.Options = []controller.Precaution{p}
		}
		if len(one.Options) > 0 {
			advice = append(advice, one)
		}
	}
	return advice
}

func suspendRelease(release *repograph.Owner) controller.Precaution {
	edits := []controller.Edit{pause(release.ID)}
	return controller.Precaution{
		Before: edits, Prepared: controller.SignsOf(release.Object, edits),
		PrepareTitle: "Keep the release of " + controller.Named(release.ID) + " when it is deleted",
		Why:          "Deleting " + release.ID.Title() + " uninstalls its chart, unless it is suspended by then.",
	}
}

// renamedRelease returns the new HelmRelease that installs what a deleted one did, in the same namespace, or nil.
func renamedRelease(change *repograph.Change, before *repograph.Owner) *repograph.Owner {
	if change.Head.Owner(before.ID) != nil {
		return nil
	}
	was := releaseSpecOf(before)
	for _, heir := range controller.NewOwners(change, before) {
		is := releaseSpecOf(heir)
		from, to := was.target(before.ID), is.target(heir.ID)
		if from.namespace != to.namespace || before.Destination.Cluster != heir.Destination.Cluster ||
			was.chartName(change.Base, before).guess != is.chartName(change.Head, heir).guess {
			continue
		}
		// Many apps share one chart, so the values must agree too. They often repeat the name.
		values := valuesText(before)
		if from.name == to.name || slices.Contains([]string{values, strings.ReplaceAll(values, before.ID.Name, heir.ID.Name)}, valuesText(heir)) {
			return heir
		}
	}
	return nil
}

func valuesText(release *repograph.Owner) string {
	spec, _ := manifest.FieldsOf(release.Object.Manifest)["spec"].(manifest.Fields)
	text, _ := json.Marshal([]any{spec["values"], spec["valuesFrom"]}) // it came from JSON
	return string(text)
}

// sameTarget returns the edits after which a head HelmRelease names the Helm release of a base one.
func sameTarget(before, after *repograph.Owner) []controller.Edit {
	from, to := releaseSpecOf(before).target(before.ID), releaseSpecOf(after).target(after.ID)
	var edits []controller.Edit
	if from.name != to.name {
		edits = append(edits, controller.Set(after.ID, "spec.releaseName", from.name))
	}
	if from.storage != to.storage {
		edits = append(edits, controller.Set(after.ID, "spec.storageNamespace", from.storage))
	}
	return edits
}

func reinstallOptions(change *repograph.Change, before, after *repograph.Owner) []controller.Precaution {
	id := before.ID
	if releaseSpecOf(before).target(id).namespace != releaseSpecOf(after).target(id).namespace {
		return nil // an object can't change its namespace
	}
	keep := controller.Precaution{
		Kept: sameTarget(before, after), MoveTitle: "Change " + controller.Named(id) + ", and keep its release",
		Why: "Flux uninstalls " + id.Title() + " when the name or the storage namespace of its release changes. So those stay as they are.",
	}
	if len(keep.Kept) == 0 {
		if !before.Complete() || !after.Complete() {
			return nil // nothing shows what an upgrade to the other chart would delete
		}
		keep.Kept = []controller.Edit{controller.Set(id, "spec.upgrade.chartNameChangeStrategy", "InPlaceUpdate")}
		keep.Why = "Flux uninstalls " + id.Title() + " when the name of its chart changes, unless it is told to upgrade in place."
		return []controller.Precaution{keep}
	}
	if !canAdopt(change, before, after) {
		return []controller.Precaution{keep}
	}
	replace := suspendRelease(before)
	replace.During, replace.Moved = []controller.Edit{controller.Omit(id)}, []controller.Sign{controller.Gone(id)}
	replace.MoveTitle, replace.FinishTitle = "Remove "+controller.Named(id)+", and leave its objects", "Add "+controller.Named(id)+" with its new release"
	replace.Why = "Flux uninstalls " + id.Title() + " when the name or the storage namespace of its release changes. " +
		"So it is suspended and removed, which uninstalls nothing, and the new release takes the objects over. " +
		"Never uninstall the old release: delete its Secrets instead."
	return []controller.Precaution{replace, keep}
}

type installSettings struct {
	Install struct {
		DisableTakeOwnership bool `json:"disableTakeOwnership"`
		Remediation          struct {
			Retries              int  `json:"retries"`
			RemediateLastFailure bool `json:"remediateLastFailure"`
		} `json:"remediation"`
	} `json:"install"`
}

// canAdopt reports whether the user asks for another release, and its install is sure to take over the old one's objects.
func canAdopt(change *repograph.Change, before, after *repograph.Owner) bool {
	install := manifest.Spec[installSettings](after.Object.Manifest).Install
	if install.DisableTakeOwnership || install.Remediation.Retries != 0 || install.Remediation.RemediateLastFailure {
		return false // a failed install would uninstall what it has adopted
	}
	is := releaseSpecOf(after)
	if releaseSpecOf(before).target(before.ID).name != is.target(after.ID).name {
		// The name was derived by accident, or the objects may be named after it.
		if is.ReleaseName == "" || !before.Complete() || !after.Complete() {
			return false
		}
	}
	return !slices.ContainsFunc(before.Objects, func(old *repograph.Object) bool {
		next := change.Head.Object(old.ID)
		return !old.Handling.OutsideRelease && (next == nil || apiserver.ImmutableChange(change, old, next) != nil)
	})
}
