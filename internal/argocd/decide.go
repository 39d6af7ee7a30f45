package argocd

import (
	"fmt"
	"slices"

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
func (argo) DecideTaken(h controller.Handover) controller.Verdict {
	d := decision{h, h.Object.Owner}
	if isSet(d.owner) || d.owner.Manual || d.owner.Assumed || isExclusive(d.owner) || isHook(d.Object.Manifest) {
		return controller.Verdict{}
	}
	if d.OwnerFate.Lost() {
		return d.cascade()
	}
	return d.underHeadSpec()
}

func (d decision) decide() controller.Verdict {
	switch {
	case !d.OwnerFate.Lost():
		return d.survives()
	case isSet(d.owner):
		return d.setDeleted()
	case d.Successor == nil:
		return d.cascade()
	}
	// An object keeps the name of its Application, so one that is created again under that name prunes it.
	return controller.Worst(d.cascade(), d.underHeadSpec())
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

func (d decision) cascade() controller.Verdict {
	why, isCascading := cascades(d.owner.Object)
	isSpared := d.Object.Handling.OutlivesOwner || d.Next != nil && isHook(d.Object.Manifest)
	if late, comesLate := d.finalizerFromNewOwner(); comesLate && !isCascading && !isSpared {
		return controller.Verdict{
			Action: controller.Race, Why: []repograph.Evidence{late}, Guard: cascadeGuard,
			Remedy: "move the Application without the finalizer, and add that in a later change",
		}
	}
	if !isCascading || isSpared {
		verdict := d.prunedFirst()
		if verdict.Action == controller.Leave && !isCascading {
			verdict.Why = []repograph.Evidence{evidence(d.owner.Ref("metadata.name"), "it has no resources finalizer, so its objects stay")}
		}
		return verdict
	}
	verdict := controller.Verdict{Action: controller.Delete, Why: []repograph.Evidence{why}, Guard: cascadeGuard}
	if d.OwnerFate == repograph.Raced || d.Next != nil && d.Next.Owner.ID != d.owner.ID {
		verdict.Action = controller.Race
	}
	if project, forbidden, isForbidden := d.forbiddenAtHead(); isForbidden {
		if appliesBeforePruning(project, d.owner, d.Head) {
			return controller.Verdict{Why: []repograph.Evidence{forbidden}}
		}
		verdict.Action, verdict.Why = controller.Race, append(verdict.Why, forbidden)
	}
	verdict.Remedy = guardFirst(cascadeGuard, d.Object) + "; or first merge " + withoutCascade(d.owner)
	return verdict
}

// forbiddenAtHead reports whether the change makes the project forbid the object, and returns that project.
func (d decision) forbiddenAtHead() (project *repograph.Object, why repograph.Evidence, isForbidden bool) {
	if d.Object.ID.Kind == "" || len(d.owner.References) == 0 {
		return nil, why, false
	}
	id := d.owner.References[0].Target
	before, after := d.Base.Object(id), d.Head.Object(id)
	if before == nil || after == nil || after.Owner == nil || before.Manifest.Equal(after.Manifest) {
		return nil, why, false
	}
	check, isKnown := newProjects(d.Head).permissionOf(d.owner)
	if !isKnown {
		return nil, why, false
	}
	v, isForbidden := check.object(d.Object)
	return after, evidence(v.Rule, "once its project no longer allows %s, Argo CD leaves it alone", v.What), isForbidden
}

// finalizerFromNewOwner is for an Application that moves, and whose new manifest has the resources finalizer. Its old
// owner deletes it by name, and can do so after the new one has applied it.
// That can't happen between two sets, or once the old set is on its way out.
func (d decision) finalizerFromNewOwner() (repograph.Evidence, bool) {
	next := d.Namesake
	if next == nil || next.Parent() == nil || d.owner.Parent() == nil {
		return repograph.Evidence{}, false
	}
	switch old := d.owner.Parent(); {
	case next.Parent().ID == old.ID && !d.hasInterimCascade():
		return repograph.Evidence{}, false
	case isSet(old) && (isSet(next.Parent()) || d.isPrunedBefore(old, next.Object)):
		return repograph.Evidence{}, false
	}
	why, isCascading := cascades(next.Object)
	why.Message += ", and this can be live before the old owner deletes the Application"
	return why, isCascading
}

// hasInterimCascade reports whether the Application's parent can give it the finalizer before it is deleted itself.
func (d decision) hasInterimCascade() bool {
	interim := d.Interim()
	if interim == nil {
		return false
	}
	_, isCascading := cascades(interim)
	return isCascading
}

// isPrunedBefore reports whether one sync prunes a base owner, and only then applies a head object.
func (d decision) isPrunedBefore(old *repograph.Owner, object *repograph.Object) bool {
	if old.Parent() == nil || old.Parent().ID != object.Owner.ID || d.Head.Owner(old.ID) != nil {
		return false
	}
	return !appliesBeforePruning(object, old, d.Head)
}

// prunedFirst is for an Application that is being deleted, and can see the new commit before its parent does.
func (d decision) prunedFirst() controller.Verdict {
	if !d.prunes(d.owner) {
		return controller.Verdict{}
	}
	if stale := d.Stale(); !stale.Drops(d.Object.ID) || refusesToSync(stale.Owner) {
		return controller.Verdict{}
	}
	verdict := d.pruned(d.owner)
	verdict.Action = controller.Race
	verdict.Why = append(verdict.Why, evidence(d.owner.Ref(inputField(d.owner)), "it can see the new files before it is deleted, and they lack this object"))
	return verdict
}

func mergeFirst(step string) string {
	return "first merge a change that only has " + step + ", and let it sync"
}

func guardFirst(guard repograph.Annotation, object *repograph.Object) string {
	return fmt.Sprintf("first merge a change that only adds `%s` to %s and to each other object to keep, and let it sync", guard, object.ID.Title())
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
		return preserveSetting + " on " + set.ID.Title() + ", whose template must then list no finalizer"
	}
	return preserveSetting + " on " + set.ID.Title()
}

// setDeleted follows the owner references from a set to its Applications. A policy that forbids
// deletion is sure to cut them only if the set waits for the controller, and its deletion is in the background.
func (d decision) setDeleted() controller.Verdict {
	m, propagation := d.owner.Object.Manifest, ""
	if parent := d.owner.Parent(); parent != nil && parent.Engine == repograph.ArgoCD {
		propagation = appOf(parent.Object.Manifest).SyncPolicy.SyncOptions.value("PrunePropagationPolicy")
	}
	if propagation == "orphan" || propagation == "background" && !d.owner.Prunes && slices.Contains(m.Finalizers, cascadeFinalizer) {
		return controller.Verdict{}
	}
	verdict := controller.Verdict{
		Action: controller.Delete, Remedy: d.setRemedy(),
		Why: []repograph.Evidence{evidence(d.owner.Ref("metadata.name"), "Kubernetes deletes the Applications of an ApplicationSet with it")},
	}
	// While a set is deleted in the foreground, its controller races Kubernetes to cut them.
	if d.OwnerFate == repograph.Raced || !d.owner.Prunes && propagation != "background" {
		verdict.Action = controller.Race
	}
	return verdict
}

func (d decision) setRemedy() string {
	if _, isCascading := cascades(d.Object); isCascading && d.Object.Owns != nil {
		return mergeFirst(withoutCascade(d.Object.Owns))
	}
	return "keep the name of the ApplicationSet, or accept that the Application is created again; its objects stay either way"
}

// survives is for an owner that head has too. It may see the new commit before its own new spec.
func (d decision) survives() controller.Verdict {
	verdict := d.underHeadSpec()
	if verdict.Action == controller.Delete || verdict.Action == controller.Race || d.owner.Object.Manifest.Equal(d.Successor.Object.Manifest) ||
		!d.prunes(d.owner) || d.Successor.Failure != nil {
		return verdict
	}
	stale, inputs := d.Stale(), "files"
	if isSet(d.owner) && !stale.Drops(d.Object.ID) && hasGenerator(setOf(d.owner.Object.Manifest).Generators, "clusters") {
		stale, inputs = d.StaleInHead(), "cluster Secrets"
	}
	if !stale.Drops(d.Object.ID) || refusesToSync(stale.Owner) {
		return verdict
	}
	verdict = d.pruned(d.owner)
	verdict.Action = controller.Race
	verdict.Why = append(verdict.Why, evidence(d.owner.Ref(inputField(d.owner)), "it can see the new %s before its new spec arrives, and they lack this object", inputs))
	if d.Stays() {
		verdict.Remedy = fmt.Sprintf("add the new %s and change the spec in one commit, and remove the old %[1]s in the next", inputs)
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
	case d.Stays():
		return d.inPlace()
	case d.changesCluster() || d.leavesProject():
		return controller.Verdict{}
	case d.leavesUnlessClusterIsOutsideGit():
		verdict := d.pruned(d.Successor)
		verdict.RestsOn = repograph.Assumption{
			Kind: repograph.AssumedCluster, Subject: d.owner.ID.String(), Config: clustersConfig,
			Message: "the clusters that " + d.owner.ID.Title() + " selects are all in git", Evidence: "git registers some of them",
		}
		return verdict
	case d.Current == nil || !d.Current.Drops(d.Object.ID) || isSet(d.owner) && d.Object.Manifest.Inferred == repograph.ListedCluster:
		if d.Next != nil && !d.prunes(d.Successor) {
			return controller.Verdict{}
		}
		return controller.Verdict{Action: controller.Unknown}
	case !d.prunes(d.Successor):
		return d.leftInPlace()
	case refusesToSync(d.Successor):
		return d.lastObjectsStay()
	}
	return d.pruned(d.Successor)
}

// leavesUnlessClusterIsOutsideGit is for a set that gets a clusters generator, for which git has clusters.
// None of those gives the Application.
func (d decision) leavesUnlessClusterIsOutsideGit() bool {
	if d.Current == nil || !isSet(d.owner) || !d.Successor.Prunes || d.Current.Drops(d.Object.ID) {
		return false
	}
	isInferred := func(app *repograph.Object) bool { return app.Manifest.Inferred != repograph.NotInferred }
	hasClustersInGit := len(d.Successor.Objects) > 0 && !slices.ContainsFunc(d.Successor.Objects, isInferred)
	return hasClustersInGit && !isInferred(d.Object) && d.Current.DropsApartFrom(d.Object.ID, isForOutsideClusters)
}

// lastObjectsStay is for an Application that has nothing left. It shows an error until a person syncs it, or another one takes the objects.
func (d decision) lastObjectsStay() controller.Verdict {
	why := evidence(d.Successor.Ref("spec.syncPolicy.automated"), "without allowEmpty, it does not prune its last objects")
	verdict := controller.Verdict{Why: []repograph.Evidence{why}}
	if d.Next == nil {
		verdict.Action, verdict.Remedy = controller.Wait, "remove the Application too, or sync it by hand after the merge"
	}
	return verdict
}

// inPlace is for an object that the Application still renders. A sync deletes it all the same if it is a hook or
// is replaced by force, or if it turns into a hook that never runs.
func (d decision) inPlace() controller.Verdict {
	was, is := d.Object.Handling, d.Next.Handling
	switch {
	case !d.Runs || isSet(d.owner) || d.Successor.Manual:
	case was.SentOnlyIfChanged && !d.Next.IsSentOver(d.Object):
	case is.RecreatedOnRun && !was.RemovedAfterRun && (d.Next.Owns != nil || d.Head.Stateful(d.Object.ID.GroupKind())):
		return controller.Verdict{Action: controller.Delete, ByOwnRun: true, Why: []repograph.Evidence{is.Why}, Remedy: is.Remedy}
	case isDiscardedHook(d.Next.Manifest) && !isHook(d.Object.Manifest) && d.prunes(d.Successor):
		why := evidence(d.Next.Ref("metadata.annotations"), "as a hook that Argo CD never runs, it no longer counts as wanted")
		return controller.Verdict{Action: controller.Delete, Discards: true, Why: []repograph.Evidence{why}, Remedy: "do not make it a hook"}
	}
	return controller.Verdict{}
}

// leftInPlace is for an object that leaves an Application which does not prune it.
func (d decision) leftInPlace() controller.Verdict {
	if !d.Successor.Prunes || !needsConfirmation(d.Successor, d.Object) {
		return controller.Verdict{}
	}
	guard, title := d.Object.Ref(annotationField(syncOptionsAnnotation)), d.owner.ID.Title()
	if d.Next == nil {
		return controller.Verdict{
			Action: controller.Wait, Remedy: "confirm the pruning in Argo CD after the merge",
			Why: []repograph.Evidence{evidence(guard, "the whole sync of %s waits until a person confirms this", title)},
		}
	}
	return controller.Verdict{
		Contested: true, Remedy: "first merge `" + pruneGuard.Value + "` in its place, or terminate that sync after the merge",
		Why: []repograph.Evidence{evidence(guard, "if %s syncs first, it waits for a person to confirm the pruning, even once the object has moved", title)},
	}
}

// leavesProject reports whether the project stops permitting the object's namespace, so that Argo CD no longer sees it.
func (d decision) leavesProject() bool {
	before, after := appOf(d.owner.Object.Manifest).Destination, appOf(d.Successor.Object.Manifest).Destination
	if d.Object.ID.Namespace == "" || before.Namespace == after.Namespace {
		return false
	}
	check, isKnown := newProjects(d.Head).permissionOf(d.Successor)
	if !isKnown {
		return false
	}
	old := check.target()
	old.Namespace = d.Object.ID.Namespace
	return !check.permitsDestination(old)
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
		Remedy: guardFirst(pruneGuard, d.Object),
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
