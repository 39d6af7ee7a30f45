package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file decides what an Application or a set deletes when it runs.

// survives is for an owner that head has too. It may see the new commit before its own new spec.
func (d decision) survives() controller.Verdict {
	verdict := controller.Worst(d.underHeadSpec(), d.prunedOnceGuardIsOff())
	if verdict.Action == controller.Delete || verdict.Action == controller.Race || d.owner.Object.Manifest.Equal(d.Successor.Object.Manifest) ||
		!d.prunesWithLiveSpec() || d.Successor.Failure != nil {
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

// prunedOnceGuardIsOff is for a guarded object that only the head spec drops. A last sync with the old one can take the guard off.
func (d decision) prunedOnceGuardIsOff() controller.Verdict {
	if !d.Object.Handling.Guarded || d.Stays() || !d.Successor.Prunes || d.Successor.PausesPruning || d.changesCluster() {
		return controller.Verdict{}
	}
	if synced := d.syncedWithLiveSpec(); synced == nil || synced.Handling.Guarded || !d.Current.Drops(d.Object.ID) {
		return controller.Verdict{}
	}
	verdict := d.pruned(d.Successor)
	verdict.Action, verdict.Remedy = controller.Race, controller.KeepGuard
	verdict.Why = append(verdict.Why, evidence(d.Object.Ref("metadata.annotations"), "it can sync the new files with its old spec first, and so take this guard off itself"))
	return verdict
}

// syncedWithLiveSpec returns the object as an Application applies it from the head files with its base spec, or nil.
func (d decision) syncedWithLiveSpec() *repograph.Object {
	if d.owner.Manual || d.owner.Assumed || isSet(d.owner) {
		return nil
	}
	return d.Stale().Object(d.Object.ID)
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
	} else if healing, takesBack := healsBack(d.Object, d.Next); takesBack {
		verdict.Contested, verdict.Why, verdict.Remedy = true, append(verdict.Why, healing), "sync "+d.Next.Owner.ID.Title()+" once more after the merge"
	}
	return verdict
}

// healsBack reports whether an object that moves can end up with the name of its old Application on it.
func healsBack(object, next *repograph.Object) (repograph.Evidence, bool) {
	why := evidence(object.Owner.Ref("spec.syncPolicy.automated.selfHeal"),
		"until it sees the commit, it takes the object back, and %s has no selfHeal", next.Owner.ID.Title())
	return why, object.Handling.Restored && syncsEachCommitOnce(next.Owner)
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
	why, isHeld := staysWithOldOwner(d.Object, d.Next)
	if !isHeld {
		return controller.Verdict{}
	}
	return controller.Verdict{
		Contested: true, Remedy: "first merge `" + pruneGuard.Value + "` in its place, or sync " + d.Next.Owner.ID.Title() + " after the merge",
		Why: []repograph.Evidence{evidence(guard, "while %s has it, its sync waits for a person to confirm the pruning", title), why},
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

func (d decision) prunesWithLiveSpec() bool { return !d.owner.Suspended && d.prunes(d.owner) }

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
