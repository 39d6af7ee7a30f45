package shrink

import (
	"errors"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

func TestOnlyWhatTheTestNeedsStays(t *testing.T) {
	hasGuard := func(s *scenario.Scenario) bool { return strings.Contains(string(s.Txtar()), "Prune=false") }
	for seed := range 20 {
		whole := draw.Draw(scenario.ArgoCD, seed)
		if !hasGuard(whole.Scenario) {
			continue
		}
		tries := 0
		small, err := Shrink(scenario.ArgoCD, seed, func(s *scenario.Scenario) (bool, error) { tries++; return hasGuard(s), nil })
		// A guard takes at most a team, an object, an edit and a pause to come about.
		if err != nil || !hasGuard(small.Scenario) || len(small.Choices) > 5 || tries > len(whole.Choices)+5 {
			t.Errorf("seed %d: %d tries left %v of %d choices, %v", seed, tries, small.Choices, len(whole.Choices), err)
		}
	}
}

func TestAFailureOfTheLabEndsTheSearch(t *testing.T) {
	broken := errors.New("no lab")
	if _, err := Shrink(scenario.Flux, 1, func(*scenario.Scenario) (bool, error) { return false, broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
