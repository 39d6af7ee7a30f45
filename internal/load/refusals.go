package load

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/apiserver"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// refusal is why the API server does not take an object of head.
type refusal struct {
	repograph.Evidence
	// isInvalid is set if the server refuses it as a new object too, so that a deletion does not help.
	isInvalid bool
	// isForbidden is set if admission refuses it. Force does not act on that.
	isForbidden bool
	// mayPass is set if the live object may be gone by then.
	mayPass bool
}

// decideRefusals records what the controllers delete because the API server refuses an object:
// that object under force, and a whole release under a remediation.
func (d *decider) decideRefusals() {
	schemas := schema.NewSet(d.change.Head)
	for _, owner := range d.change.Head.Owners {
		if before := d.change.Base.Owner(owner.ID); before != nil && repograph.SameObjects(before, owner) {
			continue
		}
		for _, object := range owner.Objects {
			d.decideForce(schemas, object)
		}
		d.decideRemediation(schemas, owner)
	}
}

func (d *decider) decideForce(schemas *schema.Set, after *repograph.Object) {
	before := d.survivor(after.ID)
	if before == nil {
		return
	}
	forced := after
	if after.Handling.Update == repograph.Patched {
		forced = before // the controllers also read a force marker from the live object
	}
	if forced.Handling.Update != repograph.Forced {
		return
	}
	refused := d.refusalOf(schemas, after)
	if refused == nil || refused.isForbidden || refused.isInvalid && after.Owner.Engine != repograph.Flux {
		return
	}
	if !refused.isInvalid && !controller.IsVital(d.change.Head, after) {
		return // to make it anew is what force is for
	}
	fate := &repograph.Fate{
		Object: before, Next: after, ByOwnRun: true,
		Refusal: repograph.Evidence{Message: refused.Message + ", and force is on", At: refused.At},
		Why:     []repograph.Evidence{forced.Handling.Why, {Message: "the live value", At: before.At(refused.At.Field)}},
	}
	if refused.isInvalid {
		fate.Next, fate.Remedy = nil, "correct it; to be safe from the next slip, "+forced.Handling.Remedy
	}
	// An owner whose own force goes in this change forces only if it runs before it has its new spec.
	isDropped := forced == before && before.Handling.Why.At.Object == before.Owner.Object
	fate.SetLost(!isDropped && !refused.mayPass)
	d.record(fate, d.change.Postponed[after.ID])
}

func (d *decider) decideRemediation(schemas *schema.Set, owner *repograph.Owner) {
	remediator, ok := d.Controllers.For(owner.ID.GroupKind()).(controller.Remediator)
	if !ok || !slices.ContainsFunc(owner.Objects, func(object *repograph.Object) bool { return d.survivor(object.ID) != nil }) {
		return
	}
	remediation := remediator.Remediation(d.change, walk.LiveIn(d.change.Head), owner)
	if remediation == nil {
		return
	}
	for _, cause := range owner.Objects {
		if refused := d.refusalOf(schemas, cause); refused != nil && !cause.Handling.OutsideRelease {
			d.remediate(remediation, cause, refused)
			return
		}
	}
}

// remediate records the loss of the live objects that a remediation deletes, once the cause is refused.
func (d *decider) remediate(remediation *controller.Remediation, cause *repograph.Object, refused *refusal) {
	message := fmt.Sprintf("the API server refuses %s (%s), and %s", cause.ID.Title(), refused.Message, remediation.Why.Message)
	for _, after := range remediation.Deletes {
		if before := d.survivor(after.ID); before != nil {
			fate := &repograph.Fate{
				Object: before, Next: after, ByOwnRun: true, Remedy: remediation.Remedy,
				Refusal: repograph.Evidence{Message: message, At: refused.At}, Why: []repograph.Evidence{remediation.Why},
			}
			fate.SetLost(!refused.mayPass)
			d.record(fate, d.change.Postponed[cause.ID])
		}
	}
	// These still go if the refused edit is corrected in time.
	for _, object := range remediation.Forgets {
		if fate := d.fates[object.ID]; fate != nil && fate.Outcome.Lost() && fate.Cause == nil {
			fate.SetLost(false)
		}
	}
}

// survivor returns the base object that is still live when its head manifest is applied, or nil.
func (d *decider) survivor(id repograph.ID) *repograph.Object {
	copies := d.change.Base.Copies(id)
	if fate := d.fates[id]; len(copies) == 0 || fate != nil && fate.Outcome.Lost() {
		return nil
	}
	return copies[0]
}

// refusalOf returns why the API server refuses a head object, or nil. What base had too is no news.
func (d *decider) refusalOf(schemas *schema.Set, after *repograph.Object) *refusal {
	isSame := func(before *repograph.Object) bool { return before.Manifest.Equal(after.Manifest) }
	if !isUpdatedInPlace(after) || slices.ContainsFunc(d.change.Base.Copies(after.ID), isSame) {
		return nil
	}
	before := d.survivor(after.ID)
	if before != nil && schema.NewSet(d.change.Base).Invalidity(d.change, before) != nil {
		return nil // it is not live as base has it
	}
	if problem := schemas.Invalidity(d.change, after); problem != nil {
		return &refusal{Evidence: repograph.Evidence{Message: problem.Message, At: after.At(problem.Field).Narrow(problem.Text)}, isInvalid: true}
	}
	if before == nil || before.Handling.RemovedAfterRun {
		return nil
	}
	if edit := apiserver.ImmutableChange(d.change, before, after); edit != nil {
		return &refusal{Evidence: repograph.Evidence{Message: edit.String(), At: after.At(edit.Field)}, mayPass: apiserver.JobExpires(before)}
	}
	if apiserver.UnexpandableClass(d.change.Head, before, after) != nil {
		why := repograph.Evidence{Message: "its storage class does not allow it to grow", At: after.Ref("spec.resources.requests.storage")}
		return &refusal{Evidence: why, isForbidden: true}
	}
	return nil
}

func isUpdatedInPlace(object *repograph.Object) bool {
	update := object.Handling.Update
	return (update == repograph.Patched || update == repograph.Forced) && !object.Manifest.NameVaries
}
