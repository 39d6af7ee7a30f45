package diff

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Gaps returns what the diff can't show. An empty diff with no touched gap means that nothing changes.
func (d *Diff) Gaps() []lint.Gap {
	gaps := lint.Check(lint.Input{Change: d.change}).Gaps
	effects := affected.Owners(d.change)
	add := func(subject, reason string, kind repograph.GapKind, touched bool, clusters ...string) {
		if !slices.ContainsFunc(gaps, func(gap lint.Gap) bool { return gap.Owner == subject && gap.Kind == kind }) {
			gaps = append(gaps, lint.Gap{Owner: subject, Reason: mask.Message(reason), Kind: kind, Touched: touched, Clusters: clusters})
		}
	}
	// A check reports these as findings, which a diff has none of.
	for _, owner := range d.change.Head.Owners {
		if owner.Failure != nil {
			add(d.name(owner.ID), "its build fails: "+owner.Failure.Message, repograph.GapFailedBuild, effects[owner.ID] != "", owner.ID.Cluster)
		}
	}
	for _, part := range d.change.Coverage.Unchecked {
		if part.Owner == nil {
			for _, file := range part.Paths {
				add(file, part.Reason, repograph.GapUnreached, true)
			}
		} else if part.Owner.Complete() {
			add(d.name(part.Owner.ID), part.Reason, repograph.GapFailedBuild, true, part.Owner.ID.Cluster)
		}
	}
	for i := range gaps {
		gaps[i].Touched = gaps[i].Touched || d.between != nil
	}
	return slices.DeleteFunc(gaps, func(gap lint.Gap) bool { return !d.selectsGap(gap) })
}

func (d *Diff) selectsGap(gap lint.Gap) bool {
	inCluster := func(name string) bool {
		return slices.Contains(d.between, name) || d.between == nil && (d.options.Cluster == "" || d.options.Cluster == name)
	}
	if len(gap.Clusters) > 0 && !slices.ContainsFunc(gap.Clusters, inCluster) {
		return false
	}
	return d.options.Owner == nil || slices.ContainsFunc(slices.Concat(d.change.Base.Owners, d.change.Head.Owners), func(owner *repograph.Owner) bool {
		return d.name(owner.ID) == gap.Owner && d.isBelowSelectedOwner(owner.Object)
	})
}

func each[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
