// Package unusedvalue reports Helm values that the chart never reads.
package unusedvalue

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule unused-value.
var Analyzer = &lint.Analyzer{Name: "unused-value", Doc: doc, Severity: lint.Warning, SameInEveryCluster: true, Run: run}

// ownersValue is one value of one owner.
type ownersValue struct {
	owner repograph.ID
	value repograph.Path
}

func run(pass *lint.Pass) {
	isUnused := map[ownersValue]bool{}
	for _, value := range pass.Graph.Review.UnusedValues {
		isUnused[ownersValue{value.Owner.ID, value.Value}] = true
	}
	for _, value := range pass.Graph.Review.UnusedValues {
		isUsedElsewhere := slices.ContainsFunc(pass.Graph.Owners, func(other *repograph.Owner) bool {
			return other != value.Owner && mayUse(other, value) && !isUnused[ownersValue{other.ID, value.Value}]
		})
		// At base, all that matters is that the value had no effect then either.
		if !isUsedElsewhere || pass.Graph.Revision == repograph.Base {
			pass.Report(diagnose(value))
		}
	}
}

// mayUse reports whether a value also goes to another chart, or to a generator that names it.
func mayUse(other *repograph.Owner, value repograph.UnusedValue) bool {
	if other.Chart != "" && other.Chart == value.Owner.Chart {
		return false
	}
	_, readsFile := slices.BinarySearch(other.Inputs, value.At.Path)
	switch holder := value.At.Object; {
	case holder == nil && other.ID.GroupKind() == repograph.ApplicationSet:
		return readsFile && bytes.Contains(other.Object.Manifest.JSON, []byte(value.Key.Keys()[0]))
	case holder == nil:
		return readsFile
	case holder == value.Owner.Object:
		return other.Author() == value.Owner.Author() && other != other.Author()
	default:
		return slices.ContainsFunc(other.References, func(r repograph.Reference) bool { return r.Target == holder.ID })
	}
}

// diagnose reports one value. Those below one key become one finding, which is new if any of them is.
func diagnose(value repograph.UnusedValue) lint.Diagnostic {
	owner := value.Owner
	d := lint.Diagnostic{
		At: value.At, Subjects: []repograph.ID{owner.ID}, Key: string(value.Value),
		Cause:   owner.Author().ID.Qualified() + " " + string(value.Key),
		Message: fmt.Sprintf("the value %s of %s has no effect: the chart %s never reads it", value.Key, owner.ID.Title(), value.Chart),
		Help:    "look up what this version of the chart calls the setting, or remove it",
	}
	if value.At.Path != "" {
		d.Cause = value.At.Path + " " + string(value.At.Field)
	} else if parent := owner.Author().Parent(); parent != nil && parent.Chart != "" {
		d.Cause = owner.Author().Object.Manifest.Origin.Path + " " + string(value.Key) // one template passes it to many
	}
	if value.Meant != "" {
		d.Help = fmt.Sprintf("did you mean %s? If not, %s", value.Meant, d.Help)
	}
	return d
}
