package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// assumedAnnotation marks a manifest that git suggests but does not prove. Its value is an assumption.
const assumedAnnotation = "gitopsvet.dev/assumed"

type assumption string

const (
	certain assumption = ""
	// standIn stands for what a generator finds outside git.
	standIn assumption = "stand-in"
	// listed is for a cluster that only an override names. Without the override it would still be generated.
	listed assumption = "listed-cluster"
	// unknownValues is for a chart that may be installed with values that git does not hold.
	unknownValues assumption = "values"
)

func assumptionOf(m *repograph.Manifest) assumption {
	return assumption(m.Annotations[assumedAnnotation])
}

func assume(m *repograph.Manifest, what assumption) *repograph.Manifest {
	return manifest.Edit(m, func(fields manifest.Fields) {
		manifest.Child(fields, "metadata", "annotations")[assumedAnnotation] = string(what)
	})
}

func (s source) unresolved() bool {
	return repograph.HasPlaceholder(s.RepoURL) || repograph.HasPlaceholder(s.Path) || repograph.HasPlaceholder(s.Chart) ||
		!s.isChart() && repograph.HasPlaceholder(s.TargetRevision) // a chart's version may be a range such as <2
}

// mayHoldPlaceholders reports whether a ${name} in the owner's manifest may be one of ours, and not a variable that Argo CD fills in.
func (r *renderer) mayHoldPlaceholders() bool {
	isPlugin := func(a repograph.Assumption) bool { return a.Kind == repograph.AssumedPlugin }
	for above := r.owner.Parent(); above != nil; above = above.Parent() {
		if above.HasUnknownValues || slices.ContainsFunc(above.Assumptions, isPlugin) {
			return true
		}
	}
	return assumptionOf(r.owner.Object.Manifest) != certain
}
