package flux

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// handover is a question about one object of a Kustomization.
type handover struct {
	controller.Handover
	owner *repograph.Owner
	spec  kustomizationSpec
}

func decideKustomization(question controller.Handover) controller.Verdict {
	h := handover{question, question.Object.Owner, specOf(question.Object.Owner.Object.Manifest)}
	if h.Next == nil && h.isTakenOverByOperator() {
		return controller.Verdict{Action: controller.Unknown}
	}
	return h.withRemedy(controller.Worst(h.finalizer(), h.headRun(), h.staleRun(), h.earlyRun(), h.interimRun()))
}

// DecideTaken is for a Kustomization, which puts its own labels on whatever it applies.
func (*Flux) DecideTaken(question controller.Handover) (controller.Verdict, bool) {
	owner := question.Object.Owner
	if owner.ID.GroupKind() != kustomizationKind {
		return controller.Verdict{}, false
	}
	h := handover{question, owner, specOf(owner.Object.Manifest)}
	if !h.runsStale() || skipMarker(h.Object.Manifest) != "" {
		return controller.Verdict{}, false
	}
	return h.withRemedy(controller.Worst(h.finalizer(), h.headRun())), true
}

func (h handover) withRemedy(verdict controller.Verdict) controller.Verdict {
	if verdict.Action >= controller.Race && verdict.Remedy == "" {
		verdict.Guard, verdict.Remedy = guardMarker, guardFirst(guardMarker, h.Object)
	}
	return verdict
}

// isTakenOverByOperator reports whether flux-operator installs the object now, and so guards it: a part of Flux
// itself or, once the FluxInstance is deployed, the root, its source and its Namespace.
func (h handover) isTakenOverByOperator() bool {
	id := h.Object.ID
	isBootstrap := id.Name == systemName || id.Namespace == systemName && id.GroupKind() == deploymentKind
	return isBootstrap && hasInstance(h.Base, id.Cluster) && hasInstance(h.Head, id.Cluster) ||
		h.Object.Manifest.Labels["app.kubernetes.io/part-of"] == "flux" && hasInstance(h.Head, id.Cluster)
}

func guardFirst(guard repograph.Annotation, object *repograph.Object) string {
	return fmt.Sprintf("first merge a change that only adds `%s` to %s and to each other object to keep, and let it reconcile", guard, object.ID.Title())
}

// finalizer is what the deletion of the Kustomization does. It follows the live spec and ignores dependsOn.
func (h handover) finalizer() controller.Verdict {
	if !h.OwnerFate.Lost() {
		return controller.Verdict{}
	}
	if parent := h.owner.Parent(); parent != nil && h.adoptedBefore(parent, h.Base, h.Head) {
		return controller.Verdict{}
	}
	field, deletes := h.spec.onDeletion()
	interimField, interimDeletes := field, deletes
	if interim := interimOf(h.Handover); interim != nil {
		interimField, interimDeletes = specOf(interim.Manifest).onDeletion()
	}
	var verdict controller.Verdict
	switch {
	case deletes:
		verdict = h.collect(h.owner.Ref(field), "%s deletes its objects when it is deleted")
	case interimDeletes:
		verdict = h.collect(h.Namesake.Ref(interimField), "%s can get this spec before it is deleted, and then deletes its objects")
		if verdict.Action >= controller.Race {
			verdict.Remedy = keepSpec(h.owner)
		}
	}
	if deletes != interimDeletes || h.mayForget() || h.mayLinger() || h.mayGetGuard() {
		verdict.Action = min(verdict.Action, controller.Race)
	}
	return verdict
}

// onDeletion reports whether a Kustomization with this spec deletes its objects as it is deleted, and which field says so.
func (s kustomizationSpec) onDeletion() (field string, deletes bool) {
	if s.DeletionPolicy == "" || s.DeletionPolicy == "MirrorPrune" {
		return "spec.prune", s.Prune && !s.Suspend
	}
	return "spec.deletionPolicy", s.DeletionPolicy != "Orphan" && !s.Suspend
}

// interimOf returns the new manifest of an owner that is deleted on the way, if its old parent can apply that first.
func interimOf(h controller.Handover) *repograph.Object {
	parent := h.Object.Owner.Parent()
	if parent != nil && parent.ID.GroupKind() == kustomizationKind && !runsBeforeParent(h.Base, h.Head, parent) {
		return nil
	}
	return h.Interim()
}

func keepSpec(owner *repograph.Owner) string {
	return "leave the spec of " + owner.ID.Title() + " as it is in this change, and edit it in a later one"
}

// mayGetGuard reports whether the Kustomization can apply a new guard to the object before it deletes it.
func (h handover) mayGetGuard() bool {
	if !h.runsStale() {
		return false
	}
	applied := h.Stale().Object(h.Object.ID)
	return applied != nil && applied.Handling.Guarded
}

// mayForget reports whether a run that does not prune can take the object out of the inventory first. No later run deletes it then.
func (h handover) mayForget() bool {
	return !h.spec.Prune && h.runsStale() && h.Stale().Drops(h.Object.ID)
}

// mayLinger reports whether a health check can put off the deletion of the Kustomization until another has taken the object over.
func (h handover) mayLinger() bool {
	checksHealth := h.spec.Wait || len(h.spec.HealthChecks) > 0
	return checksHealth && h.runsStale() && h.Next != nil && !h.Stays() && skipMarker(h.Next.Manifest) == ""
}

// headRun is the run with the head spec, or with the unchanged one.
func (h handover) headRun() controller.Verdict {
	if h.Successor == nil || h.Stays() || h.OwnerFate == repograph.Recreated { // a new one starts with an empty inventory
		return controller.Verdict{}
	}
	spec := specOf(h.Successor.Object.Manifest)
	switch {
	case !spec.Prune || spec.Suspend || h.adoptedBefore(h.owner, h.Head):
		return controller.Verdict{}
	case h.Successor.Destination.Cluster != h.owner.Destination.Cluster:
		return controller.Verdict{} // its inventory names no cluster, so it finds nothing stale
	case !h.Current.Drops(h.Object.ID):
		return controller.Verdict{Action: controller.Unknown}
	}
	verdict := h.collect(h.Successor.Ref("spec.prune"), "%s prunes what leaves it")
	if h.mayForget() || h.mayGetGuard() || heldBy(h.Head, h.Successor) != nil && heldBy(h.Base, h.owner) == nil {
		verdict.Action = min(verdict.Action, controller.Race)
	}
	return verdict
}

// staleRun is the run of the base spec on the head files, before the parent updates or deletes the Kustomization.
func (h handover) staleRun() controller.Verdict {
	if !h.spec.Prune || !h.runsStale() || !h.Stale().Drops(h.Object.ID) || h.adoptedBefore(h.owner, h.Base) {
		return controller.Verdict{}
	}
	field, old, remedy := "spec.path", "spec", "keep the old spec working on the new files, or remove its old directory entirely"
	if h.keepsItsSpec() {
		field, old, remedy = "spec.postBuild", "variables", "merge the new variables first, and their use in the next commit"
	}
	verdict := h.collect(h.owner.Ref(field), "%s can run the new files with its old "+old+" first, and prune what they no longer give")
	verdict.Action = min(verdict.Action, controller.Race)
	if h.Stays() {
		verdict.Guard, verdict.Remedy = guardMarker, remedy+"; or "+guardFirst(guardMarker, h.Object)
	}
	return verdict
}

// earlyRun is the run of the head spec on the base files, before the Kustomization's own source has the commit.
func (h handover) earlyRun() controller.Verdict {
	if h.OwnerFate.Lost() || !h.runsEarly() || !h.Namesake.Prunes || !h.Early().Drops(h.Object.ID) {
		return controller.Verdict{}
	}
	verdict := h.collect(h.Namesake.Ref("spec.sourceRef"), "%s can get its new spec before this source has the new files, and prune what the old ones do not give")
	verdict.Action = min(verdict.Action, controller.Race)
	verdict.Guard, verdict.Remedy = guardMarker, "merge the new files first, and change the spec in the next commit"
	return verdict
}

// interimRun is the run of a Kustomization that gets its new spec from its old parent, before that deletes it.
func (h handover) interimRun() controller.Verdict {
	if !h.runsInterim() || !h.InterimRun().Owner.Prunes || !h.InterimRun().Drops(h.Object.ID) {
		return controller.Verdict{}
	}
	verdict := h.collect(h.Namesake.Ref("spec.prune"), "%s can get this spec before it is deleted, and prune what that no longer gives")
	verdict.Action = min(verdict.Action, controller.Race)
	if h.Next != nil {
		verdict.Remedy = keepSpec(h.owner)
	}
	return verdict
}

func (h handover) runsInterim() bool {
	if !h.OwnerFate.Lost() {
		return false
	}
	interim := interimOf(h.Handover)
	return interim != nil && !interim.Manifest.Equal(h.owner.Object.Manifest) && !specOf(interim.Manifest).Suspend
}

// runsStale reports whether the head files can meet the base spec before that is replaced or deleted, or else the base variables.
func (h handover) runsStale() bool {
	if h.owner.Assumed {
		return false
	}
	if !h.keepsItsSpec() {
		return runsBeforeParent(h.Base, h.Head, h.owner)
	}
	mayComeLate := func(settings *repograph.Object) bool {
		return settings.Owner != nil && !waitsFor(h.Base, h.owner.ID, settings.Owner.ID)
	}
	if !slices.ContainsFunc(h.EditedSettings, mayComeLate) || h.owner.Suspended || heldBy(h.Base, h.owner) != nil {
		return false
	}
	return len(h.Stale().Owner.Undefined) <= len(h.owner.Undefined) // without a new variable, the run fails or gives names that are refused
}

func (h handover) keepsItsSpec() bool {
	return !h.OwnerFate.Lost() && h.Successor != nil && h.Successor.Object.Manifest.Equal(h.owner.Object.Manifest)
}

// runsBeforeParent reports whether a base Kustomization can run a new commit before its parent has.
func runsBeforeParent(base, head *repograph.Graph, owner *repograph.Owner) bool {
	if owner.Suspended || heldBy(base, owner) != nil && heldBy(head, head.Owner(owner.ID)) != nil {
		return false
	}
	parent := owner.Parent()
	return parent == nil || !waitsFor(base, owner.ID, parent.ID)
}

// runsEarly reports whether a new spec can meet the base files. That takes a source other than the one that brings the spec.
func (h handover) runsEarly() bool {
	next := h.Namesake
	if !next.InGit() || next.Suspended || next.Object.Manifest.Equal(h.owner.Object.Manifest) {
		return false
	}
	return mayReadOldFiles(h.Handover, next)
}

// mayReadOldFiles reports whether a head owner can have its spec while its source is still at the base commit. A new source never is.
func mayReadOldFiles(h controller.Handover, owner *repograph.Owner) bool {
	source := sourceOf(owner)
	isNew := h.Base.Object(source) == nil && h.Head.Object(source) != nil
	return hasOwnSource(owner) && !isNew
}

// collect is what garbage collection does to the object once it runs.
func (h handover) collect(at repograph.Ref, format string) controller.Verdict {
	verdict := controller.Verdict{Action: controller.Delete}
	explain := func(at repograph.Ref, message string) {
		verdict.Why = append(verdict.Why, repograph.Evidence{Message: message, At: at})
	}
	explain(at, fmt.Sprintf(format, h.owner.ID.Title()))
	switch guard := marked(h.Object.Manifest, guardMarker); {
	case !h.Object.Handling.Guarded:
	case h.spec.Suspend && h.owner.LastRun == nil:
		explain(h.owner.Ref("spec.suspend"), "it is suspended, so the guard may never have been applied")
	case h.runsStale() && h.stripsGuard(h.Stale()):
		explain(h.Object.Ref(guard), "it can run the new files first, and so take this guard off itself")
		verdict.Action, verdict.Remedy = controller.Race, controller.KeepGuard
	case h.runsInterim() && h.stripsGuard(h.InterimRun()):
		explain(h.Object.Ref(guard), "it can get its new spec before it is deleted, and so take this guard off itself")
		verdict.Action, verdict.Remedy = controller.Race, controller.KeepGuard
	case h.runsEarly() && h.stripsGuard(h.Early()):
		explain(h.Object.Ref(guard), "it can get its new spec before its source has the new files, and so take this guard off itself")
		verdict.Action, verdict.Remedy = controller.Race, controller.KeepGuard
	default:
		return controller.Verdict{}
	}
	if h.Next == nil || h.Stays() {
		return verdict
	}
	if skip := skipMarker(h.Next.Manifest); skip != "" {
		explain(h.Next.Ref(skip), "with this marker the new Kustomization never takes it over")
	} else if slices.ContainsFunc(h.Head.Copies(h.Object.ID), h.mayBeAppliedFirst) {
		verdict.Action = controller.Race
	}
	return verdict
}

// mayBeAppliedFirst reports whether another owner can apply its copy of the object before the Kustomization collects it.
// A new owner is in time only if it comes through another source than the one whose commit starts the collection.
func (h handover) mayBeAppliedFirst(next *repograph.Object) bool {
	adopter := next.Owner
	if adopter.ID == h.owner.ID || waitsFor(h.Head, adopter.ID, h.owner.ID) {
		return false
	}
	if h.Base.Owner(adopter.ID) != nil {
		return true
	}
	parent := adopter.Parent()
	return !h.OwnerFate.Lost() && parent != nil && parent.ID.GroupKind() == kustomizationKind && !sharesSource(h.owner, parent)
}

// stripsGuard reports whether a run applies the object without its guard.
func (h handover) stripsGuard(run *controller.Rendering) bool {
	applied := run.Object(h.Object.ID)
	return applied != nil && !applied.Handling.Guarded && skipMarker(applied.Manifest) == ""
}

// adoptedBefore reports whether the object has its new owner's label by the time that a pruner runs:
// the pruner is that owner, which applies before it prunes, or waits for it in each of the graphs.
func (h handover) adoptedBefore(pruner *repograph.Owner, graphs ...*repograph.Graph) bool {
	if h.Next == nil || h.Stays() || skipMarker(h.Next.Manifest) != "" {
		return false
	}
	adopter := h.Next.Owner.ID
	if adopter.GroupKind() == kustomizationKind && specOf(h.Next.Owner.Object.Manifest).Suspend {
		return false
	}
	return adopter == pruner.ID || waitsInEach(pruner.ID, adopter, graphs...)
}

// waitsInEach reports whether one Kustomization applies a commit only after another has, in each of the graphs.
func waitsInEach(waiter, target repograph.ID, graphs ...*repograph.Graph) bool {
	return !slices.ContainsFunc(graphs, func(g *repograph.Graph) bool { return !waitsFor(g, waiter, target) })
}

// waitsFor reports whether one Kustomization waits until another has applied the same commit. That takes a chain of
// dependsOn with one source and no readyExpr.
func waitsFor(g *repograph.Graph, waiter, target repograph.ID) bool {
	seen := map[repograph.ID]bool{waiter: true}
	for queue := []repograph.ID{waiter}; len(queue) > 0; queue = queue[1:] {
		owner := g.Owner(queue[0])
		if owner == nil || owner.ID.GroupKind() != kustomizationKind {
			continue
		}
		for _, d := range specOf(owner.Object.Manifest).DependsOn {
			id := d.from(owner.ID)
			next := g.Owner(id)
			if next == nil || seen[id] || d.ReadyExpr != "" || !sharesSource(owner, next) {
				continue
			}
			if id == target {
				return true
			}
			seen[id], queue = true, append(queue, id)
		}
	}
	return false
}

func hasInstance(g *repograph.Graph, cluster string) bool {
	return len(g.OfKind(cluster, instanceKind)) > 0 ||
		slices.ContainsFunc(g.OfKind(cluster, repograph.HelmRelease), (&Flux{}).IsController)
}
