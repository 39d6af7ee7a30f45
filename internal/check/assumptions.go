package check

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// weaken keeps a diagnostic from blocking if it rests on a question that git leaves open, and names the question.
// Afterwards RestsOn is set only if the answer decides whether it is an error.
func (c *checker) weaken(d lint.Diagnostic) lint.Diagnostic {
	guess, isOpen := c.openAssumption(d)
	d.RestsOn = repograph.Assumption{}
	if !isOpen || c.isAlone {
		return d
	}
	c.relied[guess] = true
	if d.Severity == lint.Error {
		d.Severity, d.RestsOn = lint.Warning, guess
		d.Message += "; that is, if " + guess.Message
	}
	return d
}

func (c *checker) openAssumption(d lint.Diagnostic) (repograph.Assumption, bool) {
	if d.RestsOn.Message != "" && d.RestsOn.Answer == repograph.Open {
		return d.RestsOn, true
	}
	if until, waits := c.awaited(d); waits {
		return until, true
	}
	for _, object := range c.premises(d) {
		if object == nil {
			continue
		}
		graph := c.Change.Head
		if object.Revision == repograph.Base {
			graph = c.Change.Base
		}
		if guess, found := graph.OpenAssumption(object); found {
			return guess, true
		}
		if guess, found := c.importQuestionAbove(object); found {
			return guess, true
		}
	}
	return repograph.Assumption{}, false
}

// premises returns the objects that must be in the cluster for a diagnostic to hold. Some may be nil.
func (c *checker) premises(d lint.Diagnostic) []*repograph.Object {
	if losses := d.Fates.Losses(); len(losses) > 0 {
		return c.premisesOfLoss(losses[0])
	}
	objects := []*repograph.Object{d.At.Object}
	if len(d.Fates) > 0 {
		objects = append(objects, d.Fates[0].Object) // only what is live can be deleted
	}
	for _, evidence := range d.Related {
		objects = append(objects, evidence.At.Object)
	}
	if len(d.Subjects) > 0 {
		objects = append(objects, c.Change.Head.Object(d.Subjects[0]))
	}
	return objects
}

// premisesOfLoss returns what is deleted and who deletes it. The data goes whoever takes the object over, replaces it or needs it.
func (c *checker) premisesOfLoss(loss *repograph.Fate) []*repograph.Object {
	var objects []*repograph.Object
	for fate := loss; fate != nil; fate = fate.Cause {
		objects = append(objects, fate.Object)
		if fate.Object.Owner == nil {
			continue
		}
		if owner := c.Change.Head.Owner(fate.Object.Owner.ID); owner != nil {
			objects = append(objects, owner.Object)
		}
		if !fate.Moves() {
			objects = append(objects, fate.Next)
		}
	}
	return objects
}

// importQuestionAbove finds an owner above an object that, at head, asks for something that an import lacks.
// That may be all that makes the owner drop the object.
func (c *checker) importQuestionAbove(object *repograph.Object) (repograph.Assumption, bool) {
	for owner := object.Owner; owner != nil; owner = owner.Parent() {
		for _, guess := range cmp.Or(c.Change.Head.Owner(owner.ID), owner).Assumptions {
			if guess.Kind == repograph.AssumedImport && guess.Answer == repograph.Open {
				return guess, true
			}
		}
	}
	return repograph.Assumption{}, false
}

// assumptions lists the guesses of head, merged across clusters.
func (c *checker) assumptions() []Assumption {
	var list []Assumption
	position := map[repograph.Assumption]int{}
	add := func(guess repograph.Assumption, cluster string, touched bool) {
		touched = touched || c.relied[guess] || c.Change.Touches(guess.Subject)
		guess.Object.Cluster = ""
		if _, known := position[guess]; !known {
			position[guess], list = len(list), append(list, Assumption{Assumption: guess})
		}
		merged := &list[position[guess]]
		merged.Touched = merged.Touched || touched
		if cluster != "" && !slices.Contains(merged.Clusters, cluster) {
			merged.Clusters = append(merged.Clusters, cluster)
		}
	}
	isAboveChange := map[repograph.ID]bool{}
	for id := range affected.Altered(c.Change) {
		for owner := cmp.Or(c.Change.Head.Owner(id), c.Change.Base.Owner(id)); owner != nil && !isAboveChange[owner.ID]; owner = owner.Parent() {
			isAboveChange[owner.ID] = true
		}
	}
	for _, owner := range c.Change.Head.Owners {
		for _, guess := range owner.Assumptions {
			add(guess, owner.ID.Cluster, isAboveChange[owner.ID])
		}
	}
	for _, guess := range c.Change.Head.Assumptions {
		add(guess, guess.Object.Cluster, guess.Kind == repograph.AssumedCluster) // a cluster is retired by this change
	}
	for guess := range c.relied {
		add(guess, "", true)
	}
	slices.SortStableFunc(list, func(a, b Assumption) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Message, b.Message))
	})
	return list
}
