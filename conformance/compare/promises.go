package compare

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// This file finds what was promised, and did not happen.

// withoutDeferred leaves out what is said of a chart edit that has no new version. gitopsvet warns that such an edit
// will not arrive, and judges it all the same, because the next version delivers it.
func (a Answer) withoutDeferred() Answer {
	var deferred []outcome.ID
	for _, f := range a.Findings {
		if f.Rule == "ineffective-change" && f.mainSubject().Kind() == "HelmRelease" {
			deferred = append(deferred, a.objectsOf(f.mainSubject())...)
		}
	}
	return Answer{
		slices.DeleteFunc(slices.Clone(a.Findings), func(f Finding) bool { return slices.Contains(deferred, f.mainSubject()) }),
		slices.DeleteFunc(slices.Clone(a.Changes), func(c Change) bool { return slices.Contains(deferred, c.Object) }),
	}
}

// brokenPromises returns the steps of the plan that are certain, and did not happen in a trial.
func brokenPromises(answer Answer, trial outcome.Trial, trials outcome.Trials) []Difference {
	var all []Difference
	for _, c := range answer.Changes {
		isCertain := c.Outcome == "" || c.Outcome == "recreated"
		switch {
		case !isCertain:
		case c.Action == "delete" && trial.Survived(c.Object) && !isBlocked(answer, trial, c):
			kind := FalseDeletion
			if slices.ContainsFunc(trials, func(t outcome.Trial) bool { return slices.Contains(t.Lost(), c.Object) }) {
				kind = RaceCalledCertain
			}
			all = append(all, Difference{Kind: kind, Object: c.Object})
		case !mustArrive(trial, c):
		case c.Action == "create" && !trial.Exists(c.Object):
			all = append(all, Difference{Kind: NeverArrived, Object: c.Object})
		case c.Action == "update" && editsContent(c) && slices.Contains(trial.Kept, c.Object):
			all = append(all, Difference{Kind: NeverArrived, Object: c.Object, Detail: strings.Join(c.Fields, " ")})
		}
	}
	return all
}

// isBlocked reports whether a deletion only waits for a trouble to be fixed. That trouble is judged by itself.
func isBlocked(answer Answer, trial outcome.Trial, c Change) bool {
	if own := trial.Trouble(c.Object); own != nil && own.Hangs {
		return true
	}
	// An owner that fails can't prune. If it was itself to be deleted, its failure is no reason for anything to stay.
	owner := trial.Trouble(c.From)
	if owner != nil && (owner.Hangs || !answer.plans("delete", c.From)) {
		return true
	}
	// What goes with its owner waits as long as that does.
	i := slices.IndexFunc(answer.Changes, func(above Change) bool { return above.Action == "delete" && above.Object == c.From })
	if i < 0 || !trial.Survived(c.From) {
		return false
	}
	above := answer.Changes[i]
	answer.Changes = slices.Delete(slices.Clone(answer.Changes), i, i+1) // an owner may apply itself
	return isBlocked(answer, trial, above)
}

// mustArrive reports whether nothing excuses an object or an edit from arriving. A trouble or a suspension can hold back
// anything below it, and the trials don't record hooks.
func mustArrive(trial outcome.Trial, c Change) bool {
	if len(trial.Troubles) > 0 || len(trial.Suspended) > 0 {
		return false
	}
	return c.Object.Kind() != "Job" && !slices.Contains(trial.Shared, c.Object)
}

func editsContent(c Change) bool {
	return slices.ContainsFunc(c.Fields, func(field string) bool {
		return strings.HasPrefix(field, "spec") || strings.HasPrefix(field, "data")
	})
}

// isHeldUp reports whether the owner that should apply an object is in trouble, or has not been let run.
func isHeldUp(trial outcome.Trial, c Change) bool {
	return trial.Trouble(c.To) != nil || trial.Trouble(c.From) != nil || slices.Contains(trial.Suspended, c.To)
}

// cameTrue reports whether a trial shows the harm of an error.
func cameTrue(answer Answer, f Finding, trial outcome.Trial) bool {
	switch f.Rule {
	case "destructive-prune", "unsafe-move", "force-on-stateful":
		isAboutToGo := func(c Change) bool {
			return c.Action == "delete" && slices.Contains(f.Subjects, c.Object) && isBlocked(answer, trial, c)
		}
		return f.namesAny(trial.Lost()) || slices.ContainsFunc(answer.Changes, isAboutToGo)
	case "helm-reinstall": // the release's objects go, or a second copy of them comes
		f.Subjects = withObjects(answer, f.Subjects)
		return f.namesAny(trial.Lost()) || f.namesAny(slices.DeleteFunc(slices.Clone(trial.Created), isOwner))
	case "duplicate-owner":
		if f.namesAny(trial.Shared) {
			return true
		}
	case "missing-resource": // no pod runs, so all that a trial can show is that the target is missing
		if slices.ContainsFunc(f.Subjects, func(id outcome.ID) bool { return !trial.Exists(id) }) {
			return true
		}
	}
	return slices.ContainsFunc(trial.Troubles, func(t outcome.Trouble) bool {
		return f.namesAny(answer.concerns(trial, t))
	})
}

func isOwner(id outcome.ID) bool { return id.Kind() == "Application" || id.Kind() == "HelmRelease" }

// restsOnRace reports whether the plan calls the deletion that an error is mainly about a race.
func restsOnRace(answer Answer, f Finding) bool {
	isRaced := func(c Change) bool { return c.Outcome == "raced" && c.Object == f.mainSubject() }
	return slices.Contains(lossRules, f.Rule) && slices.ContainsFunc(answer.Changes, isRaced)
}
