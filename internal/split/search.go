package split

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxRounds bounds the search. Each round tries the next option of every task that needs it.
const maxRounds = 16

// none is the choice of no precaution at all.
const none = -1

// search finds a precaution for each problem of a change.
type search struct {
	Input
	names clusterNames
	tasks []*task
	// wanted is head with its stale names and paths corrected.
	wanted *tree.Tree
	// checks and graphs are keyed by what keyOf returns.
	checks map[string]Checked
	graphs map[string]*repograph.Graph
}

func newSearch(in Input) *search {
	s := &search{
		Input: in, wanted: in.Head, names: slices.Concat(in.Change.Base.Clusters(), in.Change.Head.Clusters()),
		checks: map[string]Checked{}, graphs: map[string]*repograph.Graph{},
	}
	if !in.Result.All {
		s.checks[s.keyOf(in.Base, in.Head)] = in.Checked
	}
	return s
}

// task is one piece of advice, and how far the search has come with its options.
type task struct {
	controller.Advice
	// rules are those that report its problem.
	rules []string
	// chosen and best are indexes of Options, or none.
	chosen, best int
	bestScore    score
	// isSettled is set once no option is left to try.
	isSettled bool
	// unwritten is the first edit that had no place in the files.
	unwritten string
}

func (t *task) precaution() controller.Precaution {
	if t.chosen == none {
		return controller.Precaution{}
	}
	return t.Options[t.chosen]
}

// score says how well an option does. Less is better.
type score struct {
	harm              harm
	steps, leftBehind int
}

func (a score) compare(b score) int {
	return cmp.Or(cmp.Compare(a.harm, b.harm), cmp.Compare(a.steps, b.steps), cmp.Compare(a.leftBehind, b.leftBehind))
}

// harm is the worst finding that an option leaves or causes.
type harm int

const (
	noHarm harm = iota
	warningStays
	otherError
	errorStays
)

func harmOf(f check.Finding) harm {
	if f.Severity == lint.Error {
		return errorStays
	}
	return warningStays
}

// next goes on to the next option that can still beat the best one, or else settles on the best.
func (t *task) next() {
	for t.chosen++; t.chosen < len(t.Options); t.chosen++ {
		if t.bestScore.harm != noHarm || t.Options[t.chosen].Steps() <= t.bestScore.steps {
			return
		}
	}
	t.chosen, t.isSettled = t.best, true
}

// run returns the steps of the best plan that it finds. They are checked, and may still have errors.
func (s *search) run() ([]Step, error) {
	for round := 1; ; round++ {
		steps, err := s.checkedSteps()
		if err != nil || round == maxRounds {
			return steps, err
		}
		// One precaution can bring out the need for another, as a release name that is kept turns a deletion into a move.
		move := steps[slices.IndexFunc(steps, func(step Step) bool { return step.HasChange })]
		if added := s.newTasks(move.Checked); len(added) > 0 {
			s.add(added)
		} else if !s.advance(steps) {
			return steps, nil
		}
	}
}

// newTasks returns a task for each problem that a check reports and that no task has yet.
func (s *search) newTasks(checked Checked) []*task {
	found := dangers(checked.Result)
	if len(found) == 0 {
		return nil
	}
	var tasks []*task
	for _, advice := range s.advise(checked) {
		t := &task{Advice: advice, best: none, rules: []string{unsafeMove}}
		for _, f := range found {
			if isAbout(f, advice.Objects...) && mayReport(f.Rule, advice.Problem) {
				t.rules, t.bestScore.harm = append(t.rules, f.Rule), max(t.bestScore.harm, harmOf(f))
			}
		}
		isKnown := slices.ContainsFunc(s.tasks, func(old *task) bool { return covers(old.Advice, advice) })
		if t.bestScore.harm != noHarm && len(advice.Options) > 0 && !isKnown {
			tasks = append(tasks, t)
		}
	}
	// What only goes down with a moving owner is saved with that owner, unless that fails.
	all := slices.Concat(s.tasks, tasks)
	return slices.DeleteFunc(tasks, func(t *task) bool { return waitsForAnother(t, all, checked.Change) })
}

// mayReport reports whether a rule is one by which a problem shows.
func mayReport(rule string, problem controller.Problem) bool {
	switch problem {
	case controller.Stalls:
		return rule == "build-failed"
	case controller.ComesTooEarly:
		return rule == applyOrder
	case controller.GoesOnRunning, controller.RefusesToAdopt:
		return rule == duplicateOwner
	}
	return rule == destructivePrune || rule != duplicateOwner && slices.Contains(dangerRules, rule)
}

// covers reports whether one piece of advice is about all that another is.
func covers(a, b controller.Advice) bool {
	isMissing := func(id repograph.ID) bool { return !slices.Contains(a.Objects, id) }
	return a.Problem == b.Problem && a.Owner == b.Owner && !slices.ContainsFunc(b.Objects, isMissing)
}

func (s *search) add(tasks []*task) {
	for _, t := range tasks {
		s.tasks = append(slices.DeleteFunc(s.tasks, func(old *task) bool { return covers(t.Advice, old.Advice) }), t)
	}
}

// waitsForAnother reports whether a task's objects are lost only in a cascade that another task may yet stop.
func waitsForAnother(t *task, all []*task, change *repograph.Change) bool {
	isInHand := func(id repograph.ID) bool {
		return slices.ContainsFunc(all, func(other *task) bool {
			return other != t && !other.isSettled && other.Problem == controller.DeletesOnTheWay && slices.Contains(other.Objects, id)
		})
	}
	mayBeSaved := func(fate *repograph.Fate) bool {
		if fate.Object.ID != t.Owner {
			fate = fate.Cause
		}
		for ; fate != nil; fate = fate.Cause {
			if fate.Moves() && isInHand(fate.Object.ID) {
				return true
			}
		}
		return false
	}
	lost := change.Fates.Where(func(fate *repograph.Fate) bool {
		return fate.Outcome.Lost() && slices.Contains(t.Objects, fate.Object.ID)
	})
	return t.Problem == controller.DeletesOnTheWay && len(lost) > 0 && len(lost.Where(mayBeSaved)) == len(lost)
}

// advance scores the option of each task, and moves on from those that are not perfect. It reports whether any was.
func (s *search) advance(steps []Step) bool {
	harms, leftBehind := s.harms(steps), s.leftBehind(steps)
	var imperfect []*task
	for _, t := range s.tasks {
		isWaiting := slices.ContainsFunc(steps, func(step Step) bool { return waitsForAnother(t, s.tasks, step.Change) })
		if t.isSettled || isWaiting {
			continue
		}
		got := score{harms[t], t.precaution().Steps(), s.countBelow(t.Owner, leftBehind)}
		if got.compare(t.bestScore) < 0 {
			t.best, t.bestScore = t.chosen, got
		}
		if got.harm != noHarm || got.leftBehind > 0 {
			imperfect = append(imperfect, t)
		}
	}
	for _, t := range imperfect {
		t.next()
	}
	return len(imperfect) > 0
}

// harms puts each danger of the steps down to the tasks that failed to take it away, or that may have caused it.
func (s *search) harms(steps []Step) map[*task]harm {
	harms := map[*task]harm{}
	blame := func(worst harm, isGuilty func(*task) bool) (found bool) {
		for _, t := range s.tasks {
			if isGuilty(t) {
				harms[t], found = max(harms[t], worst), true
			}
		}
		return found
	}
	for _, step := range steps {
		for _, remark := range step.Change.Ineffective {
			if !slices.ContainsFunc(s.Change.Ineffective, func(old repograph.Remark) bool { return old.Cause == remark.Cause }) {
				blame(errorStays, func(t *task) bool { return t.prepares(remark.Subjects) })
			}
		}
		for _, f := range dangers(step.Result) {
			if blame(harmOf(f), func(t *task) bool { return slices.Contains(t.rules, f.Rule) && isAbout(f, t.Objects...) }) {
				continue
			}
			if slices.ContainsFunc(dangers(s.Result), func(old check.Finding) bool { return isLike(old, f) }) {
				continue
			}
			caused := min(harmOf(f), otherError)
			if !blame(caused, func(t *task) bool { return isAbout(f, t.reach()...) }) && f.Severity == lint.Error {
				blame(caused, func(*task) bool { return true })
			}
		}
	}
	return harms
}

// prepares reports whether a task edits any of some objects ahead of the move. The later steps take that edit to be live.
func (t *task) prepares(objects []repograph.ID) bool {
	return slices.ContainsFunc(t.precaution().Before, func(edit controller.Edit) bool { return slices.Contains(objects, edit.Object) })
}

// reach returns the objects that a task is about or edits.
func (t *task) reach() []repograph.ID {
	ids, p := append(slices.Clone(t.Objects), t.Owner), t.precaution()
	for _, edit := range slices.Concat(p.Before, p.During, p.Kept) {
		ids = append(ids, edit.Object)
	}
	return ids
}

// countBelow counts those of some base objects that an owner applies, itself or through others.
func (s *search) countBelow(owner repograph.ID, objects []repograph.ID) int {
	count := 0
	for _, id := range objects {
		if slices.Contains(ownersAbove(s.Change.Fates.Of(id).Object), owner) {
			count++
		}
	}
	return count
}

// ownersAbove returns the owner of an object, and so on up to the root.
func ownersAbove(object *repograph.Object) []repograph.ID {
	var ids []repograph.ID
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		ids = append(ids, owner.ID)
	}
	return ids
}

// clusterNames are those that the change gives its clusters. A cluster is named after the folder of its root, so a step
// in which that folder has not moved yet may call it something else.
type clusterNames []string

// inChange returns an identity of a step, without its cluster if the change does not know that name.
func (names clusterNames) inChange(id repograph.ID) repograph.ID {
	if !slices.Contains(names, id.Cluster) {
		return id.In("")
	}
	return id
}

// find returns the object that an identity of the change stands for in the graph of a step, or nil.
func (names clusterNames) find(g *repograph.Graph, id repograph.ID) *repograph.Object {
	object := g.Object(id)
	for _, cluster := range g.Clusters() {
		if object == nil && !slices.Contains(names, cluster) {
			object = g.Object(id.In(cluster))
		}
	}
	return object
}
