package flux

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// withoutDeletionPolicy holds the versions of Flux whose Kustomizations lack that field.
var withoutDeletionPolicy = []string{"2.0", "2.1", "2.2", "2.3", "2.4"}

// Advise says which edits can protect what a change puts at risk.
func (*Flux) Advise(change *repograph.Change) []controller.Advice {
	advice := adviseOnReleases(change)
	for _, d := range controller.Departures(change, repograph.Flux, appliesTheSamePath) {
		if _, reinstalls := change.Reinstalls[d.Owner.ID]; reinstalls && !d.IsDeleted() {
			continue // that has its own advice
		}
		var options []controller.Precaution
		switch d.Owner.ID.GroupKind() {
		case repograph.HelmRelease:
			options = releaseOptions(d)
		case resourceSetKind:
			options = setOptions(d)
		default:
			options = kustomizationOptions(d)
		}
		advice = append(advice, d.Advice(options))
	}
	for _, fate := range change.Fates {
		switch owner := change.Base.Owner(fate.Object.ID); {
		case owner == nil || owner.Engine != repograph.Flux:
		case fate.Outcome == repograph.Stuck:
			advice = append(advice, controller.Advice{
				Problem: controller.Hangs, Owner: owner.ID, Objects: []repograph.ID{owner.ID},
				Options: controller.RemoveFirst(change, owner, "its service account loses its rights"),
			})
		case fate.Outcome == repograph.Orphaned && !owner.Suspended && controller.HandsOver(change, owner):
			advice = append(advice, stopLeftover(owner))
		}
	}
	return advice
}

func appliesTheSamePath(old, heir *repograph.Owner) bool {
	if old.ID.GroupKind() != kustomizationKind || old.Destination.Cluster != heir.Destination.Cluster {
		return false
	}
	was, is := specOf(old.Object.Manifest), specOf(heir.Object.Manifest)
	samePlace := was.TargetNamespace == is.TargetNamespace && was.NamePrefix == is.NamePrefix && was.NameSuffix == is.NameSuffix
	return samePlace && path.Clean(was.Path) == path.Clean(is.Path) &&
		was.SourceRef.from(old.ID, sourceGroup) == is.SourceRef.from(heir.ID, sourceGroup)
}

func kustomizationOptions(d controller.Departure) []controller.Precaution {
	id, spec := d.Owner.ID, specOf(d.Owner.Object.Manifest)
	title := "Keep the objects of " + controller.Named(id) + " when it is deleted"
	why := "Flux deletes the objects of " + id.Title() + " with it, and it goes by the spec that is live. " +
		"So %s has to be live before the change merges. The objects then stay, and their new owner takes them over."
	orphan, noPrune := controller.Set(id, "spec.deletionPolicy", "Orphan"), controller.Set(id, "spec.prune", false)
	all, vital := d.Guards(manifest.Set, guardMarker)
	if d.IsDeleted() {
		var settings []controller.Precaution
		if !slices.Contains(withoutDeletionPolicy, d.Change.Base.FluxVersions[id.Cluster]) {
			settings = append(settings, d.Setting(title, fmt.Sprintf(why, "deletionPolicy: Orphan"), orphan))
		}
		edits := []controller.Edit{noPrune}
		if spec.DeletionPolicy != "" && spec.DeletionPolicy != "MirrorPrune" {
			edits = append(edits, orphan)
		}
		settings = append(settings, d.Setting(title, fmt.Sprintf(why, "prune: false"), edits...))
		return slices.Concat(settings, all, controller.HeldEach(all), vital, controller.HeldEach(vital))
	}
	stop := d.Setting("Stop "+controller.Named(id)+" from pruning",
		id.Title()+" prunes what leaves it, and can run the new files with the spec that is live. So prune: false has to be live first.", noPrune)
	stop.FinishTitle = "Let " + controller.Named(id) + " prune again"
	if d.Fate.Outcome == repograph.Orphaned {
		return slices.Concat([]controller.Precaution{stop}, all, vital)
	}
	options := slices.Concat(guardAtOnce(d, all), all, d.OldFiles(), []controller.Precaution{stop.Held()},
		controller.HeldEach(all), vital, controller.HeldEach(vital))
	for i := range options {
		options[i].Moved = hasRunHead(d)
	}
	return options
}

// guardAtOnce puts the guard into commonMetadata, if every object of the Kustomization needs it.
func guardAtOnce(d controller.Departure, eachObject []controller.Precaution) []controller.Precaution {
	if len(eachObject) == 0 || len(d.Moving) < 2 || len(d.Moving) < len(d.Owner.Objects) {
		return nil
	}
	p := eachObject[0]
	p.Before = []controller.Edit{controller.Set(d.Owner.ID, repograph.Path("spec.commonMetadata.annotations").Key(guardMarker.Key), guardMarker.Value)}
	return []controller.Precaution{p}
}

// hasRunHead returns what shows that a Kustomization which stays has its new spec, and has let go of what keeps its label.
func hasRunHead(d controller.Departure) []controller.Sign {
	var signs []controller.Sign
	if after := d.Change.Head.Owner(d.Owner.ID); after != nil {
		signs = controller.NewSpec(d.Owner, after, "spec.path", "spec.namePrefix", "spec.nameSuffix", "spec.targetNamespace", "spec.sourceRef.name")
	}
	for _, fate := range d.Moving {
		if fate.Next.Owner.ID != d.Owner.ID && skipMarker(fate.Next.Manifest) != "" {
			sign := inInventory(d.Owner.ID, fate.Object.ID)
			sign.Expect = ""
			signs = append(signs, sign)
		}
	}
	return signs
}

func setOptions(d controller.Departure) []controller.Precaution {
	var options []controller.Precaution
	if id := d.Owner.ID; d.IsDeleted() {
		options = append(options, d.Setting("Keep the objects of "+controller.Named(id)+" when it is deleted",
			"The operator deletes the objects of "+id.Title()+" with it, unless it is paused by then.", pause(id)))
	}
	all, vital := d.Guards(manifest.Set, setGuard)
	return slices.Concat(options, all, controller.HeldEach(all), vital)
}

func releaseOptions(d controller.Departure) []controller.Precaution {
	var options []controller.Precaution
	if d.IsDeleted() {
		options = append(options, suspendRelease(d.Owner))
	}
	all, vital := d.Guards(manifest.Set, helm.Keep)
	return slices.Concat(options, all, controller.HeldEach(all), vital)
}

// pause returns the edit after which an owner does nothing, even when it is deleted.
func pause(owner repograph.ID) controller.Edit {
	if owner.GroupKind() == resourceSetKind {
		return controller.Set(owner, repograph.AnnotationPath(setPaused.Key), setPaused.Value)
	}
	return controller.Set(owner, "spec.suspend", true)
}

func stopLeftover(owner *repograph.Owner) controller.Advice {
	edits := []controller.Edit{pause(owner.ID)}
	advice := controller.Advice{Problem: controller.GoesOnRunning, Owner: owner.ID, Objects: []repograph.ID{owner.ID}}
	for _, object := range owner.Objects {
		advice.Objects = append(advice.Objects, object.ID)
	}
	advice.Options = []controller.Precaution{{
		Before: edits, Prepared: controller.SignsOf(owner.Object, edits), PrepareTitle: "Suspend " + controller.Named(owner.ID),
		Why: "Nothing deletes " + owner.ID.Title() + " when it leaves git, so it would go on applying the objects of its successor. " +
			"Once it is suspended it does nothing, and can be deleted by hand without its objects.",
	}}
	return advice
}

// AddPatch returns the edit that adds a patch to a Kustomization, or a post-renderer to a HelmRelease.
func (*Flux) AddPatch(owner *repograph.Owner, patch manifest.Fields) (manifest.FieldEdit, bool) {
	if owner.ID.GroupKind() == repograph.HelmRelease {
		renderer := manifest.Fields{"kustomize": manifest.Fields{"patches": []any{patch}}}
		return manifest.FieldEdit{Operation: manifest.Append, Field: "spec.postRenderers", Value: renderer}, true
	}
	return manifest.FieldEdit{Operation: manifest.Append, Field: "spec.patches", Value: patch}, owner.ID.GroupKind() == kustomizationKind
}

// Spellings returns none, as no edit of Flux's differs between the objects of one template.
func (*Flux) Spellings(*repograph.Object, string) []string { return nil }

// Applied returns what shows that an object's owner has taken it over.
func (*Flux) Applied(object *repograph.Object) controller.Sign {
	owner := object.Owner.ID
	if owner.GroupKind() == repograph.HelmRelease {
		return controller.Has(object.ID, repograph.Path("metadata.labels").Key(owner.Group+"/name"), owner.Name)
	}
	return inInventory(owner, object.ID)
}

func inInventory(owner, object repograph.ID) controller.Sign {
	// The inventory spells the colons in the names of roles with two underscores.
	entry := strings.Join([]string{object.Namespace, strings.ReplaceAll(object.Name, ":", "__"), object.Group, object.Kind}, "_")
	return controller.Sign{Object: owner, Path: fmt.Sprintf(".status.inventory.entries[?(@.id==%q)].id", entry), Expect: entry}
}
