package diff

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Gaps returns what the diff can't show. An empty diff with no touched gap means that nothing changes.
func (d *Diff) Gaps() []affected.Gap {
	every := func(repograph.ID) bool { return true }
	gaps := affected.Gaps(d.change, every, func(*repograph.Owner) bool { return false })
	add := func(subject, reason string, kind repograph.GapKind, clusters ...string) {
		if !slices.ContainsFunc(gaps, func(gap affected.Gap) bool { return gap.Owner == subject && gap.Kind == kind }) {
			gaps = append(gaps, affected.Gap{Owner: subject, Reason: reason, Kind: kind, Touched: true, Clusters: clusters})
		}
	}
	// A check reports these as findings, which a diff has none of.
	for _, part := range d.change.Coverage.Unchecked {
		if part.Owner == nil {
			for _, file := range part.Paths {
				add(file, part.Reason, repograph.GapUnreached)
			}
		} else if part.Owner.Complete() {
			add(d.name(part.Owner.ID), part.Reason, repograph.GapFailedBuild, part.Owner.ID.Cluster)
		}
	}
	for _, file := range d.change.Coverage.Alone {
		add(file, "no known owner reads it", repograph.GapUnreached)
	}
	masker := mask.New(d.change.Base, d.change.Head)
	for i := range gaps {
		gaps[i].Reason = masker.Message(gaps[i].Reason)
		gaps[i].Touched = gaps[i].Touched || d.between != nil
	}
	return slices.DeleteFunc(gaps, func(gap affected.Gap) bool { return !d.selectsGap(gap) })
}

func (d *Diff) selectsGap(gap affected.Gap) bool {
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
