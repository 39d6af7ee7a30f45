package check

import (
	"github.com/gitopsvet/gitopsvet/lint"
)

// Stake is what a finding puts at risk, from the least to the most.
type Stake int

// The stakes.
const (
	// InText is a script, a document or another file that no cluster gets.
	InText Stake = iota
	// Unknown is a part of the change that was not checked.
	Unknown
	// InCluster is an object that fails or misbehaves.
	InCluster
	// Deletion is an object that is deleted, and holds no data.
	Deletion
	// PossibleData is the deletion of something that could not be rendered.
	PossibleData
	// Data is a volume, a database, a queue or a bucket.
	Data
)

func stakeOf(group []lint.Diagnostic) Stake {
	highest := InText
	for _, d := range group {
		switch losses := d.Fates.Losses(); {
		case len(losses) > 0 && losses[0].Loses.IsData():
			return Data
		case len(losses) > 0:
			highest = max(highest, PossibleData)
		case len(d.Fates) > 0:
			highest = max(highest, Deletion)
		case d.Unchecked:
			highest = max(highest, Unknown)
		case !d.IsMention:
			highest = max(highest, InCluster)
		}
	}
	return highest
}
