package repograph

import (
	"cmp"
	"slices"
)

// LossKind says what goes when an object is deleted.
type LossKind string

// The kinds of loss, spelt as in the JSON report.
const (
	// NoLoss is for an object that holds no data, or whose data outlives it.
	NoLoss       LossKind = ""
	LostDatabase LossKind = "database"
	LostVolume   LossKind = "volume"
	LostBucket   LossKind = "bucket"
	LostQueue    LossKind = "queue"
	// LostStore is any other kind that holds data, such as a Ceph cluster or a kind that the config names.
	LostStore LossKind = "store"
	// LostUnrendered is an owner, Namespace or CRD whose deletion reaches objects that could not be rendered.
	LostUnrendered LossKind = "unrendered"
)

// worstFirst puts what holds many volumes before a single one, and what is seen before what is not.
var worstFirst = []LossKind{LostStore, LostDatabase, LostVolume, LostBucket, LostQueue, LostUnrendered, NoLoss}

// Compare orders kinds of loss, the worst first.
func (k LossKind) Compare(other LossKind) int {
	return cmp.Compare(slices.Index(worstFirst, k), slices.Index(worstFirst, other))
}

// IsData reports whether data is seen to go.
func (k LossKind) IsData() bool { return k != NoLoss && k != LostUnrendered }

// Losses returns the fates that lose data or may, the worst first.
func (fs Fates) Losses() Fates {
	losses := fs.Where(func(f *Fate) bool { return f.Loses != NoLoss })
	slices.SortStableFunc(losses, func(a, b *Fate) int {
		return cmp.Or(a.Loses.Compare(b.Loses), cmp.Compare(b.Outcome, a.Outcome), a.Object.ID.Compare(b.Object.ID))
	})
	return losses
}
