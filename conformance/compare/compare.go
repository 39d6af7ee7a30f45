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
	// FalseDeletion is an object that the plan deletes for certain, and that survived every trial.
	FalseDeletion Kind = "false-deletion"
	// RaceCalledCertain is such an object that survived some trials, and was deleted in others.
	RaceCalledCertain Kind = "race-called-certain"
	// FalseRefusal is an update that the plan says is refused, although no owner failed on it in any trial.
	FalseRefusal Kind = "false-refusal"
	// NeverArrived is an object or an edit that the plan promises, and that did not come although nothing had failed.
	NeverArrived Kind = "never-arrived"
)

// Kinds lists the kinds, worst first.
var Kinds = []Kind{
	MissedLoss, FalseError, MissedFailure, MissedHang, UnplannedDeletion, FalseDeletion, RaceCalledCertain,
	FalseRefusal, NeverArrived,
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
	promised := answer.withoutDeferred()
	for _, trial := range trials {
		v.add(trial.Orders, missedLosses(answer, trial)...)
		v.add(trial.Orders, missedTroubles(answer, trial)...)
		v.add(trial.Orders, brokenPromises(promised, trial, trials)...)
	}
	inSomeTrial := func(test func(outcome.Trial) bool) bool { return slices.ContainsFunc(trials, test) }
	for _, c := range promised.Changes {
		if c.Outcome == "refused" && !inSomeTrial(func(t outcome.Trial) bool { return isHeldUp(t, c) }) {
			v.add(trials[0].Orders, Difference{Kind: FalseRefusal, Object: c.Object})
		}
	}
	for _, f := range promised.Findings {
		switch {
		case !f.isError(), inSomeTrial(func(t outcome.Trial) bool { return cameTrue(answer, f, t) }):
		case restsOnRace(answer, f):
			v.UnseenRaces++
		default:
			v.add(trials[0].Orders, Difference{Kind: FalseError, Object: f.mainSubject(), Detail: f.String()})
		}
	}
	slices.SortStableFunc(v.Differences, func(a, b Difference) int {
		return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind))
	})
	return v
}

// add adds the differences that a trial shows, and that no earlier one did.
func (v *Verdict) add(orders []outcome.Order, found ...Difference) {
	for _, d := range found {
		isSame := func(other Difference) bool { return other.Kind == d.Kind && other.Object == d.Object }
		if !slices.ContainsFunc(v.Differences, isSame) {
			d.Orders = orders
			v.Differences = append(v.Differences, d)
		}
	}
}
