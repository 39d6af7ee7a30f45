package load

import (
	"cmp"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// markStuck finds the deletions that hang. What such an owner would have deleted keeps its fate,
// as the controller's verdict on it already allows for the hang.
func (d *decider) markStuck() {
	hangs := map[*repograph.Fate]*controller.Hang{}
	for _, fate := range d.change.Fates {
		if fate.Outcome.Lost() {
			hangs[fate] = d.hangOf(fate.Object)
		}
	}
	for fate, hang := range hangs {
		if hang != nil {
			fate.Outcome, fate.Why, fate.Remedy, fate.MayEnd = repograph.Stuck, hang.Why, hang.Remedy, hang.MayEnd
			fate.HoldsUp = hang.HoldsUp
		}
	}
}

func (d *decider) hangOf(object *repograph.Object) *controller.Hang {
	owner := d.change.Base.Owner(object.ID)
	if hanger, ok := d.Controllers.For(object.ID.GroupKind()).(controller.Hanger); ok && owner != nil {
		return hanger.Hangs(d.change, owner, d.staleOf(owner))
	}
	var hang *controller.Hang
	for _, hanger := range thoseWith[controller.ObjectHanger](d.Controllers) {
		hang = cmp.Or(hang, hanger.ObjectHangs(d.change, object))
	}
	return hang
}

// markFailingStays finds the owners that a race or a postponed deletion leaves as they are, and that then fail.
func (d *decider) markFailingStays() {
	for _, fate := range d.change.Fates {
		owner := d.change.Base.Owner(fate.Object.ID)
		_, isPostponed := d.waiting[fate]
		mayStay := fate.MayStay && fate.Cause == nil || fate.MayKeepSpec || isPostponed && fate.Outcome == repograph.Deleted
		if owner != nil && mayStay && !owner.Suspended && owner.Failure == nil {
			fate.FailsIfItStays = d.staleOf(owner)().Owner.Failure
		}
	}
}

func (d *decider) markControllers() {
	for _, self := range thoseWith[controller.SelfManaged](d.Controllers) {
		for _, fate := range d.change.Fates {
			if fate.Outcome.Lost() && self.IsController(fate.Object) {
				fate.Controller = fate.Next != nil || !d.installedAnew(self, fate.Object.ID.Cluster)
			}
		}
	}
}

// installedAnew reports whether head installs the controller in a way that base did not.
func (d *decider) installedAnew(self controller.SelfManaged, cluster string) bool {
	for object := range d.change.Head.Objects() {
		if object.ID.Cluster == cluster && self.IsController(object) && d.change.Base.Object(object.ID) == nil {
			return true
		}
	}
	return false
}
