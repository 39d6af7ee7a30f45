package mention

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// missingName is a name that neither revision has.
type missingName struct {
	scan *scan
	use  nameUse
}

// staleNames returns a scan's mentions of lost owners, and the names that history may explain.
func (f *finder) staleNames(s *scan) (stale []repograph.Mention, missing []missingName) {
	uses := slices.DeleteFunc(slices.Clone(s.names), func(use nameUse) bool {
		return use.need > retired || f.headHas(use.kind, use.namespace, use.name.s)
	})
	for _, use := range uses[:min(len(uses), maxPerFile)] {
		// Whoever writes a line that deletes a name, or asks whether it is there, knows that it may be gone.
		added := f.isAdded(s, use.name.start())
		lost := slices.DeleteFunc(slices.Clone(f.lostOwners[use.kind.Named("", "", use.name.s)]), func(owner *repograph.Owner) bool {
			return use.namespace != "" && owner.ID.Namespace != "" && !unknown.MayEqual(owner.ID.Namespace, use.namespace)
		})
		switch {
		case len(lost) > 0:
			if (use.need < probed || !added) && !f.isCreated(s, use) && (use.label != instanceLabel || !f.isInstanceInUse(use.name.s)) {
				stale = append(stale, f.lostName(s, use, lost))
			}
		case f.Git != nil && (f.All || added) && use.need < probed && use.label != instanceLabel && use.name.s != "flux-system":
			if !f.headHas(use.kind, "", use.name.s) && !f.baseHas(use) && !f.isCreated(s, use) {
				missing = append(missing, missingName{s, use})
			}
		}
	}
	return stale, missing
}

func (f *finder) baseHas(use nameUse) bool {
	return slices.ContainsFunc(f.Change.Base.Owners, func(owner *repograph.Owner) bool {
		return owner.ID.Name == use.name.s && owner.ID.GroupKind() == use.kind
	})
}

// isCreated reports whether the same file, or any script, makes the owner that a command names.
func (f *finder) isCreated(s *scan, use nameUse) bool {
	creates := func(other *scan) bool {
		return slices.ContainsFunc(other.names, func(maker nameUse) bool {
			return maker.need == created && maker.kind == use.kind && maker.name.s == use.name.s && (maker.runs || !use.runs && other == s)
		})
	}
	return creates(s) || f.madeByScript(use.name.s, creates)
}

// nameMention places a name at the longest of the pieces that it is made of.
func nameMention(s *scan, use nameUse) repograph.Mention {
	piece := slices.MaxFunc(use.name.runs(), func(a, b text) int { return cmp.Compare(len(a.s), len(b.s)) })
	m := mentionAt(s, piece, use.command)
	m.Breaks = use.runs && use.need != probed
	return m
}

func (f *finder) lostName(s *scan, use nameUse, lost []*repograph.Owner) repograph.Mention {
	m := nameMention(s, use)
	m.Was = lost[0].Ref("metadata.name")
	next, certain := f.successor(lost[0])
	for _, owner := range lost {
		m.Objects = append(m.Objects, owner.ID)
		other, sure := f.successor(owner)
		certain = certain && sure && other.In("") == next.In("") && next.Namespace == owner.ID.Namespace
	}
	if next.Name != "" {
		m.Successor = next.Short()
	}
	// A value that is also a namespace or a label must stay for that use.
	onlyAName := s.operands[use.name.at[len(use.name.at)-1]] <= 0
	if certain && onlyAName && use.need < probed && m.At.Text == use.name.s && plainWord.MatchString(next.Name) {
		m.Replacement = next.Name
	}
	return m
}
