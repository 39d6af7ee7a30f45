package buildfailed

import (
	"cmp"
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// reportRefusals reports the owners whose files render, and that their controller refuses all the same.
func reportRefusals(pass *lint.Pass) {
	// If a deployed owner would be refused on the same guess, the guess is wrong, or someone would have noticed.
	isDisproved := map[string]bool{}
	if pass.Change.Base != pass.Graph {
		for _, owner := range pass.Change.Base.Owners {
			for _, refusal := range owner.Refusals {
				isDisproved[owner.ID.Cluster+" "+refusal.RestsOn.Subject] = true
			}
		}
	}
	for _, owner := range pass.Graph.Owners {
		for _, refusal := range owner.Refusals {
			isGuess := refusal.RestsOn.Message != "" && refusal.RestsOn.Answer == repograph.Open
			if isGuess && isDisproved[owner.ID.Cluster+" "+refusal.RestsOn.Subject] {
				continue
			}
			d := diagnose(pass, owner, &refusal)
			d.Message = fmt.Sprintf("%s will not sync: %s", owner.ID.Title(), refusal.Message)
			d.Cause = cmp.Or(refusal.Path, owner.Author().ID.String()) + " " + refusal.Message
			d.RestsOn = refusal.RestsOn
			pass.Report(d)
		}
	}
}
