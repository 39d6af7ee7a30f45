package remote

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Wanted gives the sources that would close the gaps of base and head, sorted and once each.
// With onlyChanged, it leaves out the owners that the change does not touch.
func Wanted(change *repograph.Change, onlyChanged bool) []repograph.Remote {
	owners := slices.Concat(change.Base.Owners, change.Head.Owners)
	if onlyChanged {
		touched := affected.Owners(change)
		owners = slices.DeleteFunc(owners, func(owner *repograph.Owner) bool { return touched[owner.ID] == "" })
	}
	var sources []repograph.Remote
	for _, owner := range owners {
		for _, gap := range owner.Gaps {
			if gap.Remote != nil {
				sources = append(sources, normal(*gap.Remote))
			}
		}
	}
	slices.SortFunc(sources, func(a, b repograph.Remote) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.URL, b.URL), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(sources)
}
