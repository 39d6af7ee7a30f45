package compare

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// This file finds what happened, and was not reported.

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
