package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (argo) Decide(h controller.Handover) controller.Verdict {
	d := decision{h, h.Object.Owner}
	switch {
	case h.OwnerFate == repograph.Unknown:
		return controller.Verdict{Action: controller.Unknown}
	case h.OwnerFate.Lost() && isSet(d.owner):
		return d.setDeleted()
	case h.OwnerFate.Lost():
		return d.cascade()
	case h.Successor == nil:
		return d.abandoned()
	}
	return d.survives()
}

// decision is one question about one object of an owner.
type decision struct {
	controller.Handover
	owner *repograph.Owner
}

func evidence(at repograph.Ref, format string, args ...any) repograph.Evidence {
	return repograph.Evidence{Message: fmt.Sprintf(format, args...), At: at}
}

func (d decision) cascade() controller.Verdict {
	why, isCascading := cascades(d.owner.Object)
	if !isCascading {
		return controller.Verdict{Why: []repograph.Evidence{evidence(d.owner.Ref("metadata.name"), "it has no resources finalizer, so its objects stay")}}
	}
	if d.Object.Handling.OutlivesOwner || d.Next != nil && isHook(d.Object.Manifest) {
		return controller.Verdict{}
	}
	verdict := controller.Verdict{Action: controller.Delete, Why: []repograph.Evidence{why}, Guard: cascadeGuard}
	if d.OwnerFate == repograph.Raced || d.Next != nil && d.Next.Owner.ID != d.owner.ID {
		verdict.Action = controller.Race
	}
	verdict.Remedy = mergeFirst(theAnnotation(cascadeGuard) + ", or " + withoutCascade(d.owner) + ",")
	return verdict
}

func mergeFirst(step string) string {
	return "merge " + step + " on its own first, let it sync, then make this change"
}

func theAnnotation(a repograph.Annotation) string { return "the annotation `" + a.String() + "`" }

const preserveSetting = "`spec.syncPolicy." + preserveField + ": true`"

// withoutCascade words the change that stops an Application's cascade.
func withoutCascade(app *repograph.Owner) string {
	set := app.Parent()
	switch {
	case !isSet(set):
		return "the removal of the finalizer from " + app.ID.Title()
	case len(templateFinalizers(set.Object.Manifest)) > 0:
		return preserveSetting + " on " + set.ID.Title() + " with no finalizer in its template"
	}
	return preserveSetting + " on " + set.ID.Title()
}

// setDeleted follows the owner references from a set to its Applications. A policy that forbids
// deletion cuts them only if the set waits for the controller, and its deletion is in the background.
func (d decision) setDeleted() controller.Verdict {
	m, propagation := d.owner.Object.Manifest, ""
	if parent := d.owner.Parent(); parent != nil && parent.Engine == repograph.ArgoCD {
		propagation = appOf(parent.Object.Manifest).SyncPolicy.SyncOptions.value("PrunePropagationPolicy")
	}
	if propagation == "orphan" || propagation == "background" && !setOf(m).deletes() && slices.Contains(m.Finalizers, cascadeFinalizer) {
		return controller.Verdict{}
	}
	verdict := controller.Verdict{
		Action: controller.Delete, Remedy: d.setRemedy(),
		Why: []repograph.Evidence{evidence(d.owner.Ref("metadata.name"), "Kubernetes deletes the Applications of an ApplicationSet with it")},
	}
	if d.OwnerFate == repograph.Raced {
		verdict.Action = controller.Race
	}
	return verdict
}

func (d decision) setRemedy() string {
	if _, isCascading := cascades(d.Object); isCascading && d.Object.Owns != nil {
		return mergeFirst(withoutCascade(d.Object.Owns))
	}
	return "its objects stay, so let the Application be made again, or keep the name of the ApplicationSet"
}

// abandoned is for an owner that leaves git and stays in the cluster, where it goes on with its base spec.
func (d decision) abandoned() controller.Verdict {
	if !d.prunes(d.owner) {
		return controller.Verdict{}
	}
	if stale := d.Stale(); !stale.Drops(d.Object.ID) || refusesToSync(stale.Owner) {
		return controller.Verdict{}
	}
	verdict := d.pruned(d.owner)
	verdict.Why = append(verdict.Why, evidence(d.owner.Ref("metadata.name"), "it leaves git but nothing deletes it, so it goes on syncing"))
	return verdict
}

// survives is for an owner that head has too. It may see the new commit before its own new spec.
func (d decision) survives() controller.Verdict {
	verdict := d.underHeadSpec()
	if verdict.Action == controller.Delete || verdict.Action == controller.Race || d.owner.Object.Manifest.Equal(d.Successor.Object.Manifest) ||
		!d.prunes(d.owner) || d.Successor.Failure != nil {
		return verdict
	}
	if stale := d.Stale(); !stale.Drops(d.Object.ID) || refusesToSync(stale.Owner) {
		return verdict
	}
	verdict = d.pruned(d.owner)
	verdict.Action = controller.Race
	verdict.Why = append(verdict.Why, evidence(d.owner.Ref(inputField(d.owner)), "it can see the new files before its new spec arrives, and they lack this object"))
	if d.Stays() {
		verdict.Remedy = "add the new files and change the spec in one commit, and remove the old files in the next"
	}
	return verdict
}

func inputField(owner *repograph.Owner) string {
	if sources := appOf(owner.Object.Manifest).sources(); len(sources) > 0 {
		return sources[0].field
	}
	return "spec.generators"
}

func (d decision) underHeadSpec() controller.Verdict {
	switch {
	case d.Stays() || d.changesCluster():
		return controller.Verdict{}
	case d.Current == nil || !d.Current.Drops(d.Object.ID) || isSet(d.owner) && assumptionOf(d.Object.Manifest) == listed:
		if d.Next != nil && !d.prunes(d.Successor) {
			return controller.Verdict{}
		}
		return controller.Verdict{Action: controller.Unknown}
	case !d.prunes(d.Successor):
		return controller.Verdict{}
	case refusesToSync(d.Successor):
		return controller.Verdict{Why: []repograph.Evidence{evidence(d.Successor.Ref("spec.syncPolicy.automated"), "without allowEmpty, it does not prune its last objects")}}
	}
	return d.pruned(d.Successor)
}

// changesCluster reports whether the Application stops looking at the object's cluster.
func (d decision) changesCluster() bool {
	before, after := appOf(d.owner.Object.Manifest).Destination, appOf(d.Successor.Object.Manifest).Destination
	if before.Server == after.Server && before.Name == after.Name && len(d.Successor.Objects) == 0 {
		return false
	}
	return len(d.Successor.Objects) == 0 || d.Successor.Objects[0].ID.Cluster != d.Object.ID.Cluster
}

// prunes reports whether an owner, as one revision has it, would prune the live object.
func (d decision) prunes(owner *repograph.Owner) bool {
	if !owner.Prunes || isSet(owner) {
		return owner.Prunes
	}
	byDefault := func(app *repograph.Owner) string {
		return appOf(app.Object.Manifest).SyncPolicy.SyncOptions.value("Prune")
	}
	stops := func(value string) bool { return value == "false" || value == "confirm" }
	if listIn(d.Object.Manifest, syncOptionsAnnotation).value("Prune") != "" || byDefault(owner) == byDefault(d.owner) {
		return !d.Object.Handling.Guarded
	}
	// The Application's default changes, and it is read from the spec that does the sync.
	return !stops(byDefault(owner)) && !isHook(d.Object.Manifest) && d.Object.ID.GroupKind() != repograph.CRD
}

// refusesToSync reports whether an Application has nothing left, so that it does not sync by itself.
func refusesToSync(owner *repograph.Owner) bool {
	automated := appOf(owner.Object.Manifest).SyncPolicy.Automated
	return automated != nil && !automated.AllowEmpty && owner.Complete() &&
		!slices.ContainsFunc(owner.Objects, func(object *repograph.Object) bool { return !isHook(object.Manifest) })
}

func (d decision) pruned(by *repograph.Owner) controller.Verdict {
	if isSet(by) {
		return controller.Verdict{Action: controller.Delete, Remedy: d.setRemedy(), Why: []repograph.Evidence{
			evidence(by.Ref("spec.generators"), "%s deletes an Application that it no longer generates", by.ID.Title()),
		}}
	}
	verdict := controller.Verdict{
		Action: controller.Delete, Guard: pruneGuard,
		Why:    []repograph.Evidence{evidence(by.Ref("spec.syncPolicy.automated.prune"), "%s prunes what leaves it", by.ID.Title())},
		Remedy: mergeFirst(theAnnotation(pruneGuard)),
	}
	if by.Assumed {
		verdict.Why[0].Message = "whatever applies this directory is taken to prune"
	}
	if d.Next == nil {
		return verdict
	}
	if listIn(d.Next.Manifest, syncOptionsAnnotation).has(pruneGuard.Value) {
		verdict.Why = append(verdict.Why, evidence(d.Next.Ref(annotationField(syncOptionsAnnotation)), "this guard is not live yet"))
	}
	if why, cannot := cannotAdopt(d.Next.Owner); cannot {
		verdict.Why = append(verdict.Why, why)
	} else {
		verdict.Action = controller.Race
	}
	return verdict
}

// cannotAdopt reports whether an object's next owner is sure to come too late.
func cannotAdopt(next *repograph.Owner) (repograph.Evidence, bool) {
	if next == nil || next.ID.GroupKind() != Application {
		return repograph.Evidence{}, false
	}
	const exclusive = "FailOnSharedResource=true"
	spec := appOf(next.Object.Manifest)
	if spec.SyncPolicy.SyncOptions.has(exclusive) {
		return evidence(next.Ref("spec.syncPolicy.syncOptions").Narrow(exclusive), "%s won't take an object that another Application has", next.ID.Title()), true
	}
	return evidence(next.Ref("spec.syncPolicy"), "%s does not sync by itself", next.ID.Title()), !spec.syncsItself()
}
