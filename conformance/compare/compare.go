package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// Kind is a way in which an answer can be wrong.
type Kind string

// The kinds of difference, worst first.
const (
	// MissedLoss is a claim, a StatefulSet or a Namespace that was deleted, and that no finding reports.
	MissedLoss Kind = "missed-loss"
	// FalseError is an error whose harm came in no trial.
	FalseError Kind = "false-error"
	// MissedFailure and MissedHang are troubles that last, and that no finding reports.
	MissedFailure Kind = "missed-failure"
	MissedHang    Kind = "missed-hang"
	// UnplannedDeletion is any object that was deleted, and that the plan does not delete.
	UnplannedDeletion Kind = "unplanned-deletion"
	// FalseDeletion is an object that the plan deletes for certain, and that survived a trial.
	FalseDeletion Kind = "false-deletion"
	// FalseRefusal is an update that the plan says is refused, although no owner failed on it in any trial.
	FalseRefusal Kind = "false-refusal"
	// NeverArrived is an object or an edit that the plan promises, and that did not come although nothing had failed.
	NeverArrived Kind = "never-arrived"
)

// Kinds lists the kinds, worst first.
var Kinds = []Kind{
	MissedLoss, FalseError, MissedFailure, MissedHang, UnplannedDeletion, FalseDeletion, FalseRefusal, NeverArrived,
}

// Difference is one point on which gitopsvet and the controllers disagree.
type Difference struct {
	Kind   Kind
	Object outcome.ID
	// Orders are those of a trial that shows it.
	Orders []outcome.Order
	Detail string
}

func (d Difference) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %v %s", d.Kind, d.Object, d.Orders, d.Detail))
}

// Verdict is the result of comparing one answer.
type Verdict struct {
	Differences []Difference
	// UnseenRaces counts the errors that rest on a race which no trial lost. A few trials can't prove such an error false.
	UnseenRaces int
}

// Kinds returns the kinds of the differences, worst first and each once.
func (v Verdict) Kinds() []Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind Kind) bool {
		return !slices.ContainsFunc(v.Differences, func(d Difference) bool { return d.Kind == kind })
	})
}

// Compare holds an answer against the trials of the same change. What happened in any trial must have been reported,
// and what was called certain must have happened in every trial.
func Compare(answer Answer, trials outcome.Trials) Verdict {
	var v Verdict
	for _, trial := range trials {
		found := slices.Concat(missedLosses(answer, trial), missedTroubles(answer, trial), brokenPromises(answer, trial))
		for _, d := range found {
			isSame := func(other Difference) bool { return other.Kind == d.Kind && other.Object == d.Object }
			if !slices.ContainsFunc(v.Differences, isSame) {
				d.Orders = trial.Orders
				v.Differences = append(v.Differences, d)
			}
		}
	}
	inSomeTrial := func(test func(outcome.Trial) bool) bool { return slices.ContainsFunc(trials, test) }
	for _, c := range answer.Changes {
		if c.Outcome == "refused" && c.Action != "move" && !inSomeTrial(func(t outcome.Trial) bool { return isHeldUp(t, c) }) {
			v.Differences = append(v.Differences, Difference{Kind: FalseRefusal, Object: c.Object, Orders: trials[0].Orders})
		}
	}
	for _, f := range answer.Findings {
		switch {
		case !f.isError(), inSomeTrial(func(t outcome.Trial) bool { return cameTrue(answer, f, t) }):
		case restsOnRace(answer, f):
			v.UnseenRaces++
		default:
			subject := append(slices.Clone(f.Subjects), "")[0]
			v.Differences = append(v.Differences, Difference{FalseError, subject, trials[0].Orders, f.String()})
		}
	}
	slices.SortStableFunc(v.Differences, func(a, b Difference) int {
		return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind))
	})
	return v
}

// lossRules are the rules that report a deletion.
var lossRules = []string{"destructive-prune", "unsafe-move", "helm-reinstall", "force-on-stateful"}

func missedLosses(answer Answer, trial outcome.Trial) []Difference {
	var all []Difference
	for _, id := range trial.Lost() {
		switch {
		case IsStateful(id) && !reportsLoss(answer, id):
			all = append(all, Difference{Kind: MissedLoss, Object: id})
		case id.Kind() == "Job" && trial.Exists(id): // to run a Job again is to replace it
		case !answer.plans("delete", id):
			all = append(all, Difference{Kind: UnplannedDeletion, Object: id})
		}
	}
	return all
}

// IsStateful reports whether the loss of an object must be a finding, and not only a step of the plan.
func IsStateful(id outcome.ID) bool {
	return slices.Contains([]string{"PersistentVolumeClaim", "StatefulSet", "Namespace"}, id.Kind())
}

// reportsLoss reports whether a finding names a lost object. For a claim, a note is not enough.
func reportsLoss(answer Answer, id outcome.ID) bool {
	return slices.ContainsFunc(answer.Findings, func(f Finding) bool {
		if !slices.Contains(lossRules, f.Rule) || (f.isNote() && id.Kind() == "PersistentVolumeClaim") {
			return false
		}
		if f.Rule == "helm-reinstall" { // its subject is the release's owner
			return slices.Contains(withObjects(answer, f.Subjects), id)
		}
		return slices.Contains(f.Subjects, id)
	})
}

// withObjects returns some owners, and the objects that the plan has for them.
func withObjects(answer Answer, owners []outcome.ID) []outcome.ID {
	all := slices.Clone(owners)
	for _, owner := range owners {
		all = append(all, answer.objectsOf(owner)...)
	}
	return all
}

// adviceRules warn of what could go wrong some day. Such a warning does not report a failure of this change.
var adviceRules = []string{
	"missing-prune-guard", "resources-finalizer", "static-job-name", "ineffective-guard", "ineffective-change",
	"force-on-stateful", "unlisted-file", "unused-value", "stale-path", "stale-reference", "unchecked-change",
}

func missedTroubles(answer Answer, trial outcome.Trial) []Difference {
	var all []Difference
	for _, trouble := range trial.Troubles {
		if slices.Contains(trial.TroubledBefore, trouble.Object) || waitsForAnother(trial, trouble) {
			continue
		}
		concerns := answer.concerns(trial, trouble)
		isReported := slices.ContainsFunc(answer.Findings, func(f Finding) bool {
			return reportsTrouble(f, trouble) && f.namesAny(concerns)
		})
		// stuck-deletion yields to the rules that report the same deletion as a loss, and then only the plan has the hang.
		isPlanned := slices.ContainsFunc(answer.Changes, func(c Change) bool {
			return c.Object == trouble.Object && c.Outcome == "stuck"
		})
		if isReported || (trouble.Hangs && isPlanned) {
			continue
		}
		kind := MissedFailure
		if trouble.Hangs {
			kind = MissedHang
		}
		all = append(all, Difference{Kind: kind, Object: trouble.Object, Detail: trouble.Message})
	}
	return all
}

// reportsTrouble reports whether a finding is of a sort that tells of a trouble. A loss does if it blocks the change.
func reportsTrouble(f Finding, trouble outcome.Trouble) bool {
	switch {
	case slices.Contains(lossRules, f.Rule):
		return f.isError() && !trouble.Hangs
	case f.isError():
		return true
	}
	return !f.isNote() && !slices.Contains(adviceRules, f.Rule)
}

// waitsForAnother reports whether a trouble only follows from another, which is then the one to report. In a cycle, none does.
func waitsForAnother(trial outcome.Trial, trouble outcome.Trouble) bool {
	var reached []outcome.ID
	for queue := slices.Clone(trouble.WaitsFor); len(queue) > 0; queue = queue[1:] {
		if next := trial.Trouble(queue[0]); next != nil && !slices.Contains(reached, next.Object) {
			reached = append(reached, next.Object)
			queue = append(queue, next.WaitsFor...)
		}
	}
	return len(reached) > 0 && !slices.Contains(reached, trouble.Object)
}

// brokenPromises returns the steps of the plan that are certain, and did not happen in a trial.
func brokenPromises(answer Answer, trial outcome.Trial) []Difference {
	var all []Difference
	for _, c := range answer.Changes {
		isCertain := c.Outcome == "" || c.Outcome == "recreated"
		switch {
		case !isCertain:
		case c.Action == "delete" && trial.Survived(c.Object) && !isBlocked(answer, trial, c):
			all = append(all, Difference{Kind: FalseDeletion, Object: c.Object})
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
	return owner != nil && (owner.Hangs || !answer.plans("delete", c.From))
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

// restsOnRace reports whether the plan calls each deletion that an error is about a race.
func restsOnRace(answer Answer, f Finding) bool {
	isRaced := func(c Change) bool { return c.Outcome == "raced" && len(f.Subjects) > 0 && c.Object == f.Subjects[0] }
	return slices.Contains(lossRules, f.Rule) && slices.ContainsFunc(answer.Changes, isRaced)
}
