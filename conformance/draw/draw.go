// Package draw generates an ordinary Argo CD or Flux repository and one to three ordinary edits of it, from a seed.
// It knows how people lay repositories out and change them, and nothing of what the controllers or gitopsvet make of that.
package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Case is a drawn change.
type Case struct {
	*scenario.Scenario
	// Choices names each choice that did not take its plainest value. Draw can switch any of them off.
	Choices []string
}

// repository is a model of the files, which the edits change.
type repository interface {
	// render returns the files. For a chart that differs from the last render, it first decides on a new version.
	render(d dice) scenario.Tree
	// folders returns the folders of workloads that are in git.
	folders() []*folder
	// adopt gives a new folder an owner like that of an existing one.
	adopt(d dice, f, like *folder)
	// retire removes a folder and its owner.
	retire(f *folder)
	// pause stops an owner, or its pruning, and returns its folder and the edit that undoes that.
	pause(d dice) (*folder, func() string)
	// guards returns the annotations with which people protect an object in a folder.
	guards(f *folder) []annotation
	// edits returns the edits that are particular to the controller.
	edits() []edit
}

// edit is a kind of change. It returns a sentence about what it did, or "" if it found nothing to apply to.
type edit struct {
	name   string
	weight float64
	apply  func(d dice) string
}

// teams are the names of the workloads. Each further one is less likely.
var teams = []struct {
	name    string
	percent float64
}{{"shop", 100}, {"blog", 80}, {"wiki", 20}}

// Draw returns the case of a seed, with some choices switched off.
func Draw(controller scenario.Controller, seed int, off ...string) Case {
	var choices []string
	d := dice{seed: fmt.Sprint(controller, seed), off: off, made: &choices}
	s := &scenario.Scenario{Names: []string{"shop", "blog", "wiki", "mail", "store", "platform"}}
	var repo repository
	if controller == scenario.Flux {
		repo, s.Names = newFluxRepository(d), append(s.Names, "flux-system")
	} else {
		repo, s.Names = newArgoRepository(d), append(s.Names, "root", "fleet", "retail")
	}
	var story []string
	commit := func() {
		s.Steps = append(s.Steps, repo.render(d.at(fmt.Sprint("commit", len(s.Steps)))))
	}
	commit()

	edits := 3
	if d.chance("paused", 12) {
		if f, resume := repo.pause(d.at("paused")); f != nil {
			commit()
			if sentence := whilePaused(d.at("paused"), repo, f); sentence != "" {
				story = append(story, "Before base, with the owner paused: "+sentence)
				commit()
			}
			if d.chance("paused/resumed", 70) {
				story, edits = append(story, resume()), 2
			}
		}
	}
	for i, percent := range []float64{100, 55, 25}[3-edits:] {
		if name := fmt.Sprint("edit", i+1); d.chance(name, percent) {
			story = append(story, applyAny(d.at(name), slices.Concat(folderEdits(repo), repo.edits())))
		}
	}
	commit()
	s.Comment = fmt.Sprintf("Drawn from seed %d for %s.\n", seed, controller)
	for _, sentence := range story {
		s.Comment += "- " + sentence + ".\n"
	}
	return Case{s, choices}
}

// applyAny applies one edit, chosen by weight among those that find something to apply to.
func applyAny(d dice, edits []edit) string {
	// This is a race between exponential clocks, so the choice stays the same when other edits drop out.
	arrival := func(e edit) float64 { return -math.Log(1-d.roll(e.name)) / e.weight }
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(arrival(a), arrival(b)) })
	for _, e := range edits {
		if sentence := e.apply(d.at(e.name)); sentence != "" {
			return strings.ToUpper(sentence[:1]) + sentence[1:]
		}
	}
	return "Change nothing"
}

// whilePaused edits the folder of a paused owner, so that the cluster and base differ.
func whilePaused(d dice, repo repository, f *folder) string {
	if !d.chance("edited", 75) {
		return ""
	}
	only := workloads{repo, func() []*folder { return f.withCharts() }}
	return applyAny(d, []edit{{"remove", 3, only.removeObject}, {"guard", 1, only.toggleGuard}, {"field", 1, only.changeField}})
}

// remove returns a list without one item.
func remove[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

// toggle adds an item to a list, or removes it if it is there.
func toggle[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return remove(list, item)
	}
	return append(slices.Clone(list), item)
}

// choose returns one of two values.
func choose[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
