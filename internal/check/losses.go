package check

import (
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Loss is one volume, database or unrendered owner that a change deletes in one cluster.
type Loss struct {
	// ID holds its cluster. Object is its name as a finding's subjects spell it.
	ID     repograph.ID
	Object string
	Kind   repograph.LossKind
	// Certain is false for a race, and for a deletion that rests on a question that git leaves open.
	Certain bool
	// Waived is set when a waiver, an ignore comment or the config keeps it out of the findings.
	Waived bool
}

// losses lists what the fates lose. Shown are the diagnostics that become findings.
func (c *checker) losses(shown []lint.Diagnostic) []Loss {
	isShown := map[*repograph.Fate]bool{}
	for _, d := range shown {
		for _, fate := range d.Fates {
			isShown[fate] = true
		}
	}
	var losses []Loss
	for _, fate := range c.Change.Fates.Losses() {
		_, isGuess := c.openAssumption(lint.Diagnostic{At: fate.Object.Ref(""), Related: fate.Evidence()})
		losses = append(losses, Loss{
			ID: fate.Object.ID, Object: c.name(fate.Object.ID), Kind: fate.Loses,
			Certain: fate.IsCertain() && !isGuess, Waived: !isShown[fate],
		})
	}
	return losses
}
