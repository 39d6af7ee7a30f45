package argocd

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (argo) Decide(h controller.Handover) controller.Verdict {
	d := decision{h, h.Object.Owner}
	verdict := d.decide()
	verdict.MayKeepSpec = d.healsOverSet()
	failsForGood := d.OwnerFate == repograph.Orphaned && d.Successor != nil && d.Successor.Failure != nil
	isLeft := verdict.Action == controller.Leave || verdict.Action == controller.Unknown && failsForGood
	switch {
	case !isLeft || d.Next == nil || d.Next.Owner.ID == d.owner.ID:
	case isSet(d.owner) && isSet(d.Next.Owner) && !d.OwnerFate.Lost():
		why := evidence(d.owner.Ref("spec.syncPolicy"), "it stays the owner of an Application that it does not delete, and no other set can take that")
		return controller.Verdict{Contested: true, Why: []repograph.Evidence{why}, Remedy: "remove the Application's ownerReferences by hand after the merge"}
	case d.isRefusedByNextOwner():
		why, _ := cannotAdopt(d.Next.Owner)
		return controller.Verdict{Contested: true, Why: []repograph.Evidence{why}, Remedy: "leave `" + exclusive + "` off until the new Application has synced once"}
	}
	return verdict
}

// DecideTaken is for an Application that syncs by itself, which puts its own name on whatever it applies.
func (argo) DecideTaken(h controller.Handover) (controller.Verdict, bool) {
	d := decision{h, h.Object.Owner}
	if isSet(d.owner) || d.owner.Manual || d.owner.Assumed || isExclusive(d.owner) || isHook(d.Object.Manifest) {
		return controller.Verdict{}, false
	}
	if d.OwnerFate.Lost() {
		return d.cascade(), true
	}
	return d.underHeadSpec(), true
}

func (argo) DecideLeft(h controller.Handover) controller.Verdict {
	return decision{h, h.Object.Owner}.prunedByNamesake()
}

func (d decision) decide() controller.Verdict {
	switch {
	case !d.OwnerFate.Lost():
		return d.survives()
	case isSet(d.owner):
		return d.setDeleted()
	}
	return controller.Worst(d.cascade(), d.prunedByNamesake())
}

// prunedByNamesake is for an object whose Application is deleted. It keeps that name, so a new Application of the same name prunes it.
func (d decision) prunedByNamesake() controller.Verdict {
	if isSet(d.owner) || d.Successor == nil {
		return controller.Verdict{}
	}
	return d.underHeadSpec()
}

// healsOverSet is for an Application that moves from a parent with selfHeal to a set that updates nothing. If the set takes it first,
// the parent puts the old spec back. It then has an owner reference, so the parent does not prune it.
func (d decision) healsOverSet() bool {
	return d.Next != nil && isSet(d.Next.Owner) && !isSet(d.owner) && d.Object.Handling.Restored && d.Next.Owner.NeverUpdates
}

// isRefusedByNextOwner reports whether the object moves to an Application that takes none which has another's name on it.
// That name stays on the object when its Application is deleted.
func (d decision) isRefusedByNextOwner() bool {
	if isSet(d.owner) || isHook(d.Object.Manifest) || d.Object.ID.GroupKind() == repograph.CRD || len(d.Base.Copies(d.Object.ID)) > 1 {
		return false
	}
	return isExclusive(d.Next.Owner)
}

// decision is one question about one object of an owner.
type decision struct {
	controller.Handover
	owner *repograph.Owner
}

func evidence(at repograph.Ref, format string, args ...any) repograph.Evidence {
	return repograph.Evidence{Message: fmt.Sprintf(format, args...), At: at}
}

func inputField(owner *repograph.Owner) string {
	if sources := appOf(owner.Object.Manifest).sources(); len(sources) > 0 {
		return sources[0].field
	}
	return "spec.generators"
}

const exclusive = "FailOnSharedResource=true"

func isExclusive(owner *repograph.Owner) bool {
	return owner.ID.GroupKind() == Application && appOf(owner.Object.Manifest).SyncPolicy.SyncOptions.has(exclusive)
}

// cannotAdopt reports whether an object's next owner is sure to come too late.
func cannotAdopt(next *repograph.Owner) (repograph.Evidence, bool) {
	if next == nil || next.ID.GroupKind() != Application {
		return repograph.Evidence{}, false
	}
	spec := appOf(next.Object.Manifest)
	if isExclusive(next) {
		return evidence(next.Ref("spec.syncPolicy.syncOptions").Narrow(exclusive), "%s won't take an object that another Application has", next.ID.Title()), true
	}
	return evidence(next.Ref("spec.syncPolicy"), "%s does not sync by itself", next.ID.Title()), !spec.syncsItself()
}
