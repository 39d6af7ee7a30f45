package load

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findStalled finds the owners that build from the head files, and fail on what is live.
func (d *decider) findStalled() map[repograph.ID]repograph.Failure {
	stalled := d.findStalledRoots()
	for _, owner := range d.change.Head.Owners {
		failure := d.lacksOwnVariables(owner)
		if obstructed, ok := d.Controllers.For(owner.ID.GroupKind()).(controller.Obstructed); ok && failure == nil {
			failure = obstructed.Obstacle(d.change, owner)
		}
		if _, isKnown := stalled[owner.ID]; failure != nil && !isKnown {
			stalled[owner.ID] = *failure
		}
	}
	return stalled
}

// lacksOwnVariables returns the failure of an owner that needs a new variable from a source which only it applies.
func (d *decider) lacksOwnVariables(owner *repograph.Owner) *repograph.Failure {
	before := d.change.Base.Owner(owner.ID)
	if before == nil || owner.Assumed || owner.Failure != nil || len(owner.Undefined)+len(before.Undefined) > 0 {
		return nil
	}
	var edited *repograph.Object
	for _, reference := range owner.References {
		was, is := d.change.Base.Object(reference.Target), d.change.Head.Object(reference.Target)
		if reference.Role != repograph.Variables || is == nil || was != nil && was.Manifest.Equal(is.Manifest) {
			continue
		}
		if was == nil || is.Owner != owner || len(d.change.Head.Copies(is.ID)) > 1 {
			return nil
		}
		edited = is
	}
	if edited == nil || d.liveFailure(owner) == nil {
		return nil
	}
	failure := variableFailure(d.renderAtHead(owner))
	if failure != nil {
		failure.Message = fmt.Sprintf("only it applies %s, and with the live one %s", edited.ID.Title(), failure.Message)
		failure.Help = "merge the variable first, and its use in a later change"
	}
	return failure
}

// variableFailure returns the failure of a render that lacks a variable, or nil.
func variableFailure(owner *repograph.Owner) *repograph.Failure {
	i := slices.IndexFunc(owner.Undefined, failsBuild)
	if i < 0 {
		return nil
	}
	variable := owner.Undefined[i]
	failure := &repograph.Failure{Message: "${" + variable.Name + "} has no value", Field: "spec.postBuild"}
	if !variable.VersionKnown {
		failure.RestsOn = repograph.Assumption{
			Kind: repograph.AssumedSetting, Subject: "versions.flux", Message: "Flux is 2.9 or later",
			Evidence: "git does not show its version", Config: `versions: {flux: "2.9"}`,
		}
	}
	return failure
}

func failsBuild(v repograph.Variable) bool { return !v.Emptied && v.Imported == "" }

// findStalledRoots finds the roots whose new spec never arrives, since all that could apply it fails with its live spec.
func (d *decider) findStalledRoots() map[repograph.ID]repograph.Failure {
	stalled := map[repograph.ID]repograph.Failure{}
	for _, root := range d.change.Head.Owners {
		before := d.change.Base.Owner(root.ID)
		if root.Parent() != nil || root.Failure != nil || before == nil || before.Assumed || before.Failure != nil {
			continue
		}
		if before.Object.Manifest.Equal(root.Object.Manifest) || len(appliersOf(d.change.Base, before.Object)) == 0 {
			continue
		}
		appliers, failure := appliersOf(d.change.Head, root.Object), d.liveFailure(root)
		if failure == nil || len(appliers) == 0 || slices.ContainsFunc(appliers, d.getsToRun) {
			continue
		}
		cause := "only it applies its own new spec, and with the live one "
		if appliers[0] != root {
			cause = "its new spec comes through " + appliers[0].ID.Title() + ", which waits for it in turn, and with the live one "
		}
		stalled[root.ID] = repograph.Failure{
			Message: cause + failure.Message, Field: failure.Field, RestsOn: failure.RestsOn,
			Help: "make this change in two steps that each work with the live spec, or apply the new spec by hand",
		}
	}
	return stalled
}

// getsToRun reports whether a head owner can apply the head files: with its live spec, or with the one that a parent brings.
func (d *decider) getsToRun(owner *repograph.Owner) bool {
	for ; owner != nil; owner = owner.Parent() {
		isLive := d.change.Base.Owner(owner.ID) != nil
		if isLive && d.liveFailure(owner) == nil || !isLive && owner.Parent() == nil {
			return true
		}
	}
	return false
}

// liveFailure returns why an owner that is in both revisions can't apply the head files with its base spec, or nil.
func (d *decider) liveFailure(owner *repograph.Owner) *repograph.Failure {
	stale := d.staleOf(d.change.Base.Owner(owner.ID))().Owner
	isEncrypted := func(object *repograph.Object) bool { return object.Manifest.Encrypted }
	if stale.Failure == nil && !stale.Decrypts && owner.Decrypts && slices.ContainsFunc(stale.Objects, isEncrypted) {
		return &repograph.Failure{Message: "it can't decrypt its objects", Field: "spec.decryption"}
	}
	if stale.Failure == nil && len(owner.Undefined) == 0 {
		return variableFailure(stale)
	}
	return stale.Failure
}

// appliersOf returns the owners that bring an object to the cluster. For one that an operator generates,
// those are the owners that read the file that holds its settings.
func appliersOf(g *repograph.Graph, object *repograph.Object) []*repograph.Owner {
	var appliers []*repograph.Owner
	for _, applied := range g.Copies(object.ID) {
		appliers = append(appliers, applied.Owner)
	}
	if origin := object.Manifest.Origin; len(appliers) == 0 && origin.Field != "" {
		for _, owner := range g.Owners {
			if owner.ID.Cluster == object.ID.Cluster && slices.Contains(owner.Inputs, origin.Path) {
				appliers = append(appliers, owner)
			}
		}
	}
	return appliers
}
