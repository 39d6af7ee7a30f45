// Package shrink makes a drawn case on which gitopsvet is wrong as plain as it can be while it stays wrong.
package shrink

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Shrink switches off as many of a seed's choices as it can, while a test holds for the case. The test is slow, so it tries
// many choices at once, and halves a group only if the test needs one of them.
func Shrink(controller scenario.Controller, seed int, holds func(*scenario.Scenario) (bool, error)) (draw.Case, error) {
	s := &shrinker{
		draw:  func(off []string) draw.Case { return draw.Draw(controller, seed, off...) },
		holds: holds, known: map[string]bool{},
	}
	s.best = s.draw(nil)
	s.known[s.best.Digest()] = true
	// Whole teams and edits come first, since each takes many choices with it.
	isDetail := func(choice string) bool { return strings.Contains(choice, "/") }
	for _, choice := range slices.DeleteFunc(slices.Clone(s.best.Choices), isDetail) {
		if err := s.switchOff([]string{choice}); err != nil {
			return draw.Case{}, err
		}
	}
	details := slices.DeleteFunc(slices.Clone(s.best.Choices), func(choice string) bool { return !isDetail(choice) })
	err := s.switchOff(details)
	return s.best, err
}

type shrinker struct {
	draw  func(off []string) draw.Case
	holds func(*scenario.Scenario) (bool, error)
	// known holds the test's answers, by the digest of the case.
	known map[string]bool

	off  []string
	best draw.Case
}

// switchOff switches off those of some choices that the test does not need.
func (s *shrinker) switchOff(choices []string) error {
	if len(choices) == 0 {
		return nil
	}
	off := slices.Concat(s.off, choices)
	candidate := s.draw(off)
	holds, isKnown := s.known[candidate.Digest()]
	if !isKnown {
		var err error
		if holds, err = s.holds(candidate.Scenario); err != nil {
			return err
		}
		s.known[candidate.Digest()] = holds
	}
	if holds {
		s.off, s.best = off, candidate
		return nil
	}
	if len(choices) == 1 {
		return nil
	}
	if err := s.switchOff(choices[:len(choices)/2]); err != nil {
		return err
	}
	return s.switchOff(choices[len(choices)/2:])
}
