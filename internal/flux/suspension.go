package flux

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// HeldBy returns the suspended Kustomization that keeps another from applying any new commit, or nil.
func (*Flux) HeldBy(g *repograph.Graph, owner *repograph.Owner) *repograph.Owner {
	return heldBy(g, owner)
}

// heldBy follows dependsOn. A dependency with the same source must have applied the same commit, which a suspended one
// never does. Its dependent is then not ready, and so holds back its own dependents, whatever their source.
func heldBy(g *repograph.Graph, owner *repograph.Owner) *repograph.Owner {
	if owner == nil || owner.ID.GroupKind() != kustomizationKind {
		return nil
	}
	seen := map[*repograph.Owner]bool{owner: true}
	for queue := []*repograph.Owner{owner}; len(queue) > 0; queue = queue[1:] {
		for _, wait := range dependenciesOf(g, queue[0]) {
			if wait.on.Suspended && sharesSource(queue[0], wait.on) {
				return wait.on
			}
			if !wait.on.Suspended && !seen[wait.on] {
				seen[wait.on], queue = true, append(queue, wait.on)
			}
		}
	}
	return nil
}

// wait is an owner that has to be ready, and the field that asks for that.
type wait struct {
	on    *repograph.Owner
	field string
}

// dependenciesOf returns what a Kustomization or HelmRelease depends on. An entry with a readyExpr has a test of its own, and is left out.
func dependenciesOf(g *repograph.Graph, owner *repograph.Owner) []wait {
	var waits []wait
	for i, d := range specOf(owner.Object.Manifest).DependsOn {
		if on := g.Owner(d.from(owner.ID)); on != nil && d.ReadyExpr == "" {
			waits = append(waits, wait{on, fmt.Sprintf("spec.dependsOn[%d].name", i)})
		}
	}
	return waits
}

// healthChecksOf returns the other Kustomizations whose health a Kustomization checks.
func healthChecksOf(g *repograph.Graph, owner *repograph.Owner) []wait {
	var waits []wait
	for _, reference := range owner.References {
		if reference.Role == repograph.HealthCheck {
			waits = append(waits, wait{g.Owner(reference.Target), reference.Field})
		}
	}
	if specOf(owner.Object.Manifest).Wait {
		for _, object := range owner.Objects {
			waits = append(waits, wait{object.Owns, "spec.wait"})
		}
	}
	return slices.DeleteFunc(waits, func(w wait) bool {
		return w.on == nil || w.on == owner || w.on.ID.GroupKind() != kustomizationKind
	})
}

func sharesSource(a, b *repograph.Owner) bool {
	return sourceOf(a) == sourceOf(b)
}

// sourceOf names the source of a Kustomization, or that of a HelmRelease's chart.
func sourceOf(owner *repograph.Owner) repograph.ID {
	if owner.ID.GroupKind() == repograph.HelmRelease {
		return releaseSpecOf(owner).source(owner.ID)
	}
	return specOf(owner.Object.Manifest).SourceRef.from(owner.ID, sourceGroup)
}

// Late is for a Kustomization that the change suspends, and whose source is not its parent's. One that shares
// that source gets the commit before its new spec.
func (*Flux) Late(change *repograph.Change) map[repograph.ID]repograph.Lag {
	late := map[repograph.ID]repograph.Lag{}
	for _, owner := range change.Head.Owners {
		before := change.Base.Owner(owner.ID)
		isNewlySuspended := owner.Suspended && before != nil && !before.Suspended
		if !isNewlySuspended || owner.ID.GroupKind() != kustomizationKind || !hasOwnSource(owner) {
			continue
		}
		const why = "it can be suspended before its source has the commit"
		until := repograph.Assumption{
			Kind: repograph.AssumedSetting, Subject: owner.ID.String(), Message: owner.ID.Title() + " runs once more, or is resumed", Evidence: why,
		}
		for _, object := range slices.Concat(before.Objects, owner.Objects) {
			late[object.ID] = repograph.Lag{Why: "maybe not before " + owner.ID.Title() + " is resumed: " + why, Until: until}
		}
	}
	return late
}

// hasOwnSource reports whether an owner reads another source than the Kustomization that applies it.
// Nothing shows the source of a root that is only assumed.
func hasOwnSource(owner *repograph.Owner) bool {
	parent := owner.Parent()
	return parent != nil && !parent.Assumed && parent.ID.GroupKind() == kustomizationKind && !sharesSource(owner, parent)
}

// Stalls finds the owners that, after a change, wait for a suspended one.
func (*Flux) Stalls(change *repograph.Change) []repograph.Remark {
	if !slices.ContainsFunc(change.Head.Owners, func(owner *repograph.Owner) bool { return owner.Suspended }) {
		return nil
	}
	var remarks []repograph.Remark
	for _, owner := range change.Head.Owners {
		switch kind := owner.ID.GroupKind(); {
		case owner.Suspended:
		case kind == kustomizationKind:
			remarks = slices.Concat(remarks, stalledDependencies(change, owner), stalledHealthChecks(change, owner))
		case kind == repograph.HelmRelease:
			remarks = append(remarks, stalledDependencies(change, owner)...)
		}
	}
	return remarks
}

// stalledDependencies leaves out a dependency that the change itself stalls, since that one is reported.
func stalledDependencies(change *repograph.Change, owner *repograph.Owner) []repograph.Remark {
	const certain = "will apply nothing until %s is resumed, because it depends on it"
	var remarks []repograph.Remark
	for _, w := range dependenciesOf(change.Head, owner) {
		holder := heldBy(change.Head, w.on)
		isBehind := owner.ID.GroupKind() == kustomizationKind && w.on.Suspended && sharesSource(owner, w.on)
		switch {
		case neverRuns(change, w.on), isBehind && stallMatters(change, owner):
			remarks = append(remarks, w.remark(owner, certain))
		case mayStopUnready(change, w.on):
			remarks = append(remarks, w.remark(owner, "can wait until %s is resumed, because that may be suspended while it is not ready"))
		case !w.on.Suspended && holder != nil && !stallMatters(change, w.on) && stallMatters(change, owner):
			remarks = append(remarks, wait{holder, w.field}.remark(owner, certain+" through "+w.on.ID.Name))
		}
	}
	return remarks
}

func stalledHealthChecks(change *repograph.Change, owner *repograph.Owner) []repograph.Remark {
	var remarks []repograph.Remark
	for _, w := range healthChecksOf(change.Head, owner) {
		switch {
		case neverRuns(change, w.on):
			remarks = append(remarks, w.remark(owner, "will fail its health check until %s is resumed, because one that has never run is not ready"))
		case mayStopUnready(change, w.on):
			remarks = append(remarks, w.remark(owner, "can fail its health check until %s is resumed, because that may be suspended while it is not ready"))
		}
	}
	return remarks
}

// neverRuns reports whether a change creates an owner, or creates it again, in a suspended state.
func neverRuns(change *repograph.Change, owner *repograph.Owner) bool {
	if !owner.Suspended || len(change.Base.Owners) == 0 {
		return false
	}
	if change.Base.Owner(owner.ID) == nil {
		return !change.Base.MayHide(owner.Object)
	}
	fate := change.Fates.Of(owner.ID)
	return fate != nil && fate.Outcome.Lost()
}

// mayStopUnready reports whether a change suspends a Kustomization that a new commit first makes wait for a dependency.
// It keeps the status that it has at that moment.
func mayStopUnready(change *repograph.Change, owner *repograph.Owner) bool {
	before := change.Base.Owner(owner.ID)
	if !owner.Suspended || before == nil || before.Suspended || owner.ID.GroupKind() != kustomizationKind {
		return false
	}
	return slices.ContainsFunc(dependenciesOf(change.Base, before), func(w wait) bool { return sharesSource(before, w.on) })
}

// stallMatters reports whether a change starts an owner's stall, or gives it something to apply.
func stallMatters(change *repograph.Change, owner *repograph.Owner) bool {
	before := change.Base.Owner(owner.ID)
	return before == nil || heldBy(change.Base, before) == nil || change.Alters(before, owner)
}

func (w wait) remark(waiter *repograph.Owner, format string) repograph.Remark {
	return repograph.Remark{
		Subjects: []repograph.ID{waiter.ID, w.on.ID}, Cause: w.on.ID.Qualified() + " suspended",
		Related: []repograph.Evidence{{Message: "it is suspended here", At: w.on.Ref("spec.suspend")}},
		Mistake: repograph.Mistake{
			At: waiter.Ref(w.field), Message: waiter.ID.Title() + " " + fmt.Sprintf(format, w.on.ID.Title()),
			Help: "resume " + w.on.ID.Title() + ", or stop waiting for it while it is suspended",
		},
	}
}
