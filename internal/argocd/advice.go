package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const finalizersField repograph.Path = "metadata.finalizers"

func (argo) Advise(change *repograph.Change) []controller.Advice {
	var advice []controller.Advice
	for _, app := range change.Head.Owners {
		if rename, isRenamed := change.Reinstalls[app.ID]; isRenamed && app.ID.GroupKind() == Application {
			advice = append(advice, keepReleaseName(change.Base.Owner(rename.Former), app, rename.From))
		}
	}
	for _, d := range controller.Departures(change, repograph.ArgoCD, appliesTheSameSources) {
		// No edit stops a set from deleting an Application. The advice for that Application saves its objects.
		if !isSet(d.Owner) {
			advice = append(advice, d.Advice(departureOptions(d)))
		}
	}
	for _, fate := range change.Fates {
		switch owner := change.Base.Owner(fate.Object.ID); {
		case fate.Contested && fate.Next != nil && isExclusive(fate.Next.Owner):
			advice = append(advice, allowAdoption(fate))
		case fate.Outcome == repograph.Stuck && !fate.MayEnd && owner != nil && owner.Engine == repograph.ArgoCD:
			advice = append(advice, controller.Advice{
				Problem: controller.Hangs, Owner: owner.ID, Objects: []repograph.ID{owner.ID}, Options: hangOptions(change, owner),
			})
		}
	}
	return advice
}

func appliesTheSameSources(old, heir *repograph.Owner) bool {
	was, is := appOf(old.Object.Manifest), appOf(heir.Object.Manifest)
	if isSet(old) || was.Destination != is.Destination {
		return false
	}
	oldChart, hadChart := chartOf(old)
	if newChart, hasChart := chartOf(heir); hadChart && hasChart {
		return installSameChart(old, heir, oldChart, newChart) && oldChart.release(old) == newChart.release(heir)
	}
	return slices.EqualFunc(was.sources(), is.sources(), func(a, b source) bool { return a.RepoURL == b.RepoURL && a.Path == b.Path })
}

// keepReleaseName is for a renamed Application whose release is named after it.
func keepReleaseName(before, after *repograph.Owner, release string) controller.Advice {
	pin := func(app *repograph.Owner) []controller.Edit {
		chart, _ := chartOf(app)
		return []controller.Edit{controller.Set(app.ID, repograph.Path(chart.field).Key("helm", "releaseName"), release)}
	}
	keep := controller.Precaution{
		Kept: pin(after), MoveTitle: "Rename " + controller.Named(before.ID) + " to " + after.ID.Name,
		Why: fmt.Sprintf("With no releaseName, %s would install a second, empty copy of the chart. So the release keeps the name %s.",
			after.ID.Title(), release),
	}
	options := []controller.Precaution{keep}
	if !isSet(before.Parent()) {
		// With the name in the first step, a rename that is rebased on that by hand gets it too.
		keep.Along = pin(before)
		options = slices.Insert(options, 0, keep)
	}
	return controller.Advice{Problem: controller.Reinstalls, Owner: after.ID, Objects: []repograph.ID{before.ID, after.ID}, Options: options}
}

func departureOptions(d controller.Departure) []controller.Precaution {
	id := d.Owner.ID
	noPrune := controller.Set(id, "spec.syncPolicy.automated.prune", false)
	stop := d.Setting("Stop "+controller.Named(id)+" from pruning",
		id.Title()+" prunes what leaves it, and can see the new files with the spec that is live. So prune: false has to be live first.", noPrune)
	stop.FinishTitle = "Let " + controller.Named(id) + " prune again"
	all, vital := guards(d, pruneGuard)
	after := d.Change.Head.Owner(id)
	if !d.IsDeleted() && after.InGit() {
		options := slices.Concat(all, d.OldFiles(), []controller.Precaution{stop.Held()}, vital)
		for i := range options {
			options[i].Moved = controller.NewSpec(d.Owner, after, "spec.source.path", "spec.sources[0].path", "spec.source.kustomize.namePrefix")
		}
		return byStepCount(options, len(vital))
	}
	if _, isCascading := cascades(d.Owner.Object); !isCascading || !d.IsDeleted() {
		return slices.Concat([]controller.Precaution{stop}, all, vital)
	}
	cuts := cutCascade(d)
	all, vital = guards(d, cascadeGuard)
	if d.Owner.Prunes { // it can also see the new files before it is deleted
		for _, cut := range slices.Clone(cuts) {
			cut.Before, cut.Prepared = slices.Concat(cut.Before, stop.Before), slices.Concat(cut.Prepared, stop.Prepared)
			cuts = append(cuts, cut)
		}
		both, vitalBoth := guards(d, repograph.Annotation{Key: syncOptionsAnnotation, Value: cascadeGuard.Value + "," + pruneGuard.Value})
		all, vital = append(all, both...), append(vital, vitalBoth...)
	}
	if d.Fate.Next == nil && generatesOthers(d) {
		return byStepCount(slices.Concat(all, cuts, vital), len(vital))
	}
	return slices.Concat(cuts, all, vital)
}

// byStepCount sorts options by their steps, apart from the last few, which save only some objects.
func byStepCount(options []controller.Precaution, partial int) []controller.Precaution {
	slices.SortStableFunc(options[:len(options)-partial], func(a, b controller.Precaution) int { return cmp.Compare(a.Steps(), b.Steps()) })
	return options
}

// generatesOthers reports whether a setting on the Application's set would reach one that the change does not delete.
func generatesOthers(d controller.Departure) bool {
	set := d.Owner.Parent()
	return isSet(set) && slices.ContainsFunc(set.Objects, func(app *repograph.Object) bool { return d.Change.Fates.Of(app.ID) == nil })
}

// guards annotates the objects. The guard stays through the move if the old spec can still find them in
// the new files, since a sync with that spec would take it off.
func guards(d controller.Departure, guard repograph.Annotation) (all, vital []controller.Precaution) {
	all, vital = d.Guards(manifest.AddOptions, guard)
	after := d.Change.Head.Owner(d.Owner.ID)
	if !d.IsDeleted() && after != nil && after.Object.Manifest.Equal(d.Owner.Object.Manifest) {
		return all, vital
	}
	isStillRead := func(file string) bool {
		return slices.Contains(d.Owner.Inputs, file) || slices.ContainsFunc(d.Owner.Paths, func(dir string) bool { return tree.Within(file, dir) })
	}
	if slices.ContainsFunc(d.Moving, func(fate *repograph.Fate) bool { return slices.ContainsFunc(fate.Next.Owner.Inputs, isStillRead) }) {
		return controller.HeldEach(all), controller.HeldEach(vital)
	}
	return all, vital
}

// withoutFinalizers returns the edits after which an Application has no resources finalizer, in any spelling.
func withoutFinalizers(app *repograph.Owner) (edits []controller.Edit, signs []controller.Sign) {
	set := app.Parent()
	for _, finalizer := range finalizersOf(app.Object) {
		drop := controller.Drop(app.ID, finalizersField, finalizer.Name)
		if signs = append(signs, drop.Sign(app.Object.Manifest)); isSet(set) {
			drop = controller.Drop(set.ID, templateField+"."+finalizersField, finalizer.Name)
		}
		if !finalizer.Implicit {
			edits = append(edits, drop)
		}
	}
	if isSet(set) && len(signs) > 0 {
		edits = append(edits, controller.Set(set.ID, repograph.Path("spec.syncPolicy").Key(preserveField), true))
	}
	return edits, signs
}

// removeFinalizer is the precaution after which the deletion of an Application leaves its objects.
func removeFinalizer(change *repograph.Change, app *repograph.Owner) controller.Precaution {
	p := controller.Precaution{
		PrepareTitle: "Keep the objects of " + controller.Named(app.ID) + " when it is deleted",
		Why: "Argo CD deletes the objects of " + app.ID.Title() + " with it, as long as the live Application has the resources finalizer. " +
			"So the finalizer has to be gone before the change merges. The objects then stay, and their new owner takes them over.",
	}
	p.Before, p.Prepared = withoutFinalizers(app)
	if set := app.Parent(); isSet(set) && change.Head.Owner(set.ID) != nil {
		// The set can get its new spec before it sees the new files, and would put the finalizer back.
		isList := func(generator manifest.Fields) bool { return generator["list"] != nil }
		if generators := setOf(set.Object.Manifest).Generators; len(generators) != 1 || !isList(generators[0]) {
			return p.Held()
		}
	}
	return p
}

// cutCascade returns the ways to delete an Application without its objects.
func cutCascade(d controller.Departure) []controller.Precaution {
	cut := removeFinalizer(d.Change, d.Owner)
	next := d.Fate.Next
	if next == nil {
		return []controller.Precaution{cut}
	}
	// Its new owner would put the finalizer back on the Application that the old one is about to delete.
	later, omitted := cut, next.ID
	if isSet(next.Owner) && d.Change.Base.Owner(next.Owner.ID) == nil {
		omitted = next.Owner.ID
	}
	later.During, later.Moved = append(slices.Clone(cut.During), controller.Omit(omitted)), []controller.Sign{controller.Gone(next.ID)}
	later.MoveTitle = "Remove " + controller.Named(next.ID) + ", and leave its objects"
	later.FinishTitle = "Add " + controller.Named(next.ID) + " to " + controller.Named(next.Owner.ID)
	later.Why += " The Application is created again only once the old one is gone."

	atOnce := cut
	edits, _ := withoutFinalizers(next.Owns)
	atOnce.During, atOnce.Moved = slices.Concat(cut.During, edits), []controller.Sign{generatedBy(next)}
	return []controller.Precaution{later, atOnce}
}

func hangOptions(change *repograph.Change, owner *repograph.Owner) []controller.Precaution {
	if slices.ContainsFunc(finalizersOf(owner.Object), func(f repograph.Finalizer) bool { return f.Right != "" }) {
		p := removeFinalizer(change, owner)
		p.PrepareTitle = "Remove the misspelt finalizer of " + controller.Named(owner.ID)
		p.Why = "Argo CD never removes this finalizer, so " + owner.ID.Title() + " would hang in Terminating. Its objects stay either way."
		return []controller.Precaution{p}
	}
	var options []controller.Precaution
	if controller.HandsOver(change, owner) {
		options = append(options, removeFinalizer(change, owner))
	}
	if project := lostProject(change, owner); project != nil {
		wait := []controller.Edit{controller.Append(project.ID, finalizersField, cascadeFinalizer)}
		options = append(options, controller.Precaution{
			Before: wait, Prepared: controller.SignsOf(project, wait),
			PrepareTitle: "Keep " + controller.Named(project.ID) + " until its Applications are gone",
			MoveTitle:    "Remove " + controller.Named(project.ID) + " and its Applications",
			Why:          "Argo CD needs " + project.ID.Title() + " to delete an Application of it. With this finalizer live, the project goes last.",
		})
	}
	return append(options, controller.RemoveFirst(change, owner, "its project or the source of its delete hook goes")...)
}

func allowAdoption(fate *repograph.Fate) controller.Advice {
	app := fate.Next.Owner.ID
	return controller.Advice{
		Problem: controller.RefusesToAdopt, Owner: app, Objects: []repograph.ID{fate.Object.ID},
		Options: []controller.Precaution{{
			During:    []controller.Edit{controller.Drop(app, "spec.syncPolicy.syncOptions", exclusive)},
			MoveTitle: "Move the objects to " + controller.Named(app), FinishTitle: "Set " + exclusive + " on " + controller.Named(app),
			Why: "With " + exclusive + ", " + app.Title() + " refuses an object that another Application has had. So that is off for one sync.",
		}},
	}
}

func (argo) AddPatch(owner *repograph.Owner, patch manifest.Fields) (manifest.FieldEdit, bool) {
	sources := appOf(owner.Object.Manifest).sources()
	if len(sources) != 1 || !slices.ContainsFunc(owner.Inputs, sourcefile.IsKustomization) {
		return manifest.FieldEdit{}, false
	}
	return manifest.FieldEdit{Operation: manifest.Append, Field: repograph.Path(sources[0].field).Key("kustomize", "patches"), Value: patch}, true
}

var templateAction = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// Spellings returns the parameters that a generated Application's name is made of.
func (argo) Spellings(object *repograph.Object, text string) []string {
	if !isSet(object.Owner) || !strings.Contains(object.ID.Name, text) {
		return nil
	}
	name, _ := repograph.Path("metadata.name").ValueIn(setOf(object.Owner.Object.Manifest).Template).(string)
	return templateAction.FindAllString(name, -1)
}

func (argo) Applied(object *repograph.Object) controller.Sign {
	if isSet(object.Owner) {
		return generatedBy(object)
	}
	// kubectl's JSONPath takes one condition, so it also finds the other objects of that name.
	var statuses []string
	for _, other := range object.Owner.Objects {
		if other.ID.Name == object.ID.Name && !isHook(other.Manifest) {
			statuses = append(statuses, "Synced")
		}
	}
	return controller.Sign{
		Object: object.Owner.ID, Path: fmt.Sprintf(".status.resources[?(@.name==%q)].status", object.ID.Name), Expect: strings.Join(statuses, " "),
	}
}

// generatedBy returns the sign that an Application belongs to its set at head, or to none.
func generatedBy(app *repograph.Object) controller.Sign {
	sign := controller.Sign{Object: app.ID, Path: ".metadata.ownerReferences[*].name"}
	if isSet(app.Owner) {
		sign.Expect = app.Owner.ID.Name
	}
	return sign
}
