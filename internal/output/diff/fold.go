package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// minShared is the number of objects from which an edit that they share is shown once.
const minShared = 3

// item is one step, in all the clusters where it is the same.
type item struct {
	*step
	clusters []string
	// shown are the edits that stand under the item itself.
	shown []*edit
	// schemaEdits counts the edits to the schema of a CRD.
	schemaEdits int
	isShared    bool
}

// block is what a diff shows under one heading: some edits of its first item, which all the others have too.
type block struct {
	items []*item
	edits []*edit
}

// folded is a diff as people read it.
type folded struct {
	// blocks are sorted by what matters most.
	blocks []block
	// routine counts, for each key, the objects on which a chart label, a checksum or an ignored field changes.
	routine map[string]int
	// onlyRoutine counts the objects that have no other edit.
	onlyRoutine int
}

// items merges the steps that are the same in several clusters.
func (d *Diff) items() []*item {
	type identity struct {
		id             repograph.ID
		action         action
		remarks, edits string
	}
	var items []*item
	known := map[identity]*item{}
	texts := map[*comparison]string{}
	for _, s := range d.steps {
		if s.successor != nil {
			continue // its successor shows both names
		}
		c := s.compare()
		if _, done := texts[c]; !done {
			texts[c] = strings.Join(each(c.edits, func(e *edit) string { return e.signature(nil) }), "\n")
		}
		key := identity{s.id.In(""), s.action, strings.Join(d.remarks(s), ""), texts[c]}
		if known[key] == nil || d.options.Full {
			known[key] = &item{step: s, shown: slices.Clone(c.edits)}
			items = append(items, known[key])
		}
		known[key].clusters = append(known[key].clusters, s.id.Cluster)
	}
	return items
}

// signature is equal for equal edits. The names replace an object's own names, so that objects can share an edit.
func (e *edit) signature(names *strings.Replacer) string {
	text := fmt.Sprintf("%s\x00%s\x00%s\x00%d", e.at, versionText(e.before), versionText(e.after), e.movedFrom)
	if names != nil {
		text = names.Replace(text)
	}
	return text
}

func versionText(v version) string {
	if !v.exists {
		return ""
	}
	return compactJSON(v.value)
}

// ownNames returns a replacer that blanks the names which tell one object from its siblings.
func ownNames(s *step) *strings.Replacer {
	names := []string{s.id.Name, s.id.Namespace}
	for _, object := range []*repograph.Object{s.before, s.after} {
		if object == nil {
			continue
		}
		for key, value := range object.Manifest.Labels {
			if strings.HasPrefix(key, "app") && !strings.HasSuffix(key, "version") {
				names = append(names, value)
			}
		}
		if object.Owner != nil {
			names = append(names, object.Owner.ID.Name)
		}
	}
	var pairs []string
	for _, name := range names {
		if name != "" {
			pairs = append(pairs, `"`+name+`"`, `"·"`, "["+name+"]", "[·]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// isRoutine reports whether an edit only follows from another: a chart's version in a label, or a checksum.
func (d *Diff) isRoutine(e *edit) bool {
	if slices.ContainsFunc(d.ignored, func(p pattern) bool { return p.matches(e.at) }) {
		return true
	}
	switch value, _ := cmp.Or(e.after, e.before).scalar(); e.at.parentKey() {
	case "labels":
		return slices.Contains([]string{"helm.sh/chart", "chart", "app.kubernetes.io/version"}, e.at.key) && !e.at.hasKey("volumeClaimTemplates")
	case "annotations":
		return mask.IsChecksum(e.at.key, value) || strings.HasPrefix(e.at.key, "checksum/")
	}
	return false
}

func (v version) scalar() (string, bool) {
	text, isText := v.value.(string)
	return text, isText
}

func (d *Diff) fold() folded {
	items := d.items()
	f := folded{routine: map[string]int{}}
	if !d.options.Full {
		for _, it := range items {
			d.foldRoutine(it, f.routine)
		}
		f.blocks = shareEdits(items)
	}
	for _, it := range items {
		isPlain := it.action == update && len(it.shown)+it.schemaEdits == 0 && len(it.compare().edits) > 0
		switch {
		case it.isShared && len(it.shown)+it.schemaEdits == 0:
		case isPlain && !d.options.Full:
			f.onlyRoutine += len(it.clusters)
		default:
			f.blocks = append(f.blocks, block{[]*item{it}, it.shown})
		}
	}
	slices.SortStableFunc(f.blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(d.tier(a), d.tier(b)), cmp.Compare(len(b.items), len(a.items)), cmp.Compare(a.rank(), b.rank()),
			slices.Compare(a.items[0].clusters, b.items[0].clusters), cmp.Compare(d.ownerName(a.items[0].object()), d.ownerName(b.items[0].object())))
	})
	return f
}

// tier puts a loss of data first. Other deletions, re-creations and refusals share the next tier, so the widest of them leads.
func (d *Diff) tier(b block) action {
	if b.rank() < refuse && d.change.Head.Stateful(b.items[0].id.GroupKind()) {
		return b.rank()
	}
	return max(b.rank(), refuse)
}

// rank is lowest for what matters most. The other edits of a refused object are ordinary ones.
func (b block) rank() action {
	first := b.items[0]
	showsCause := slices.ContainsFunc(b.edits, func(e *edit) bool { return first.isImmutable(e) })
	if first.action == refuse && first.immutable != nil && first.isShared && !showsCause {
		return update
	}
	if first.action == rerun || first.action == create {
		return update
	}
	return first.action
}

func (s *step) isImmutable(e *edit) bool {
	return s.immutable != nil && s.immutable.Field.Overlaps(e.at.indexed())
}

func (d *Diff) foldRoutine(it *item, routine map[string]int) {
	isCRD := it.id.GroupKind() == repograph.CRD
	keys := map[string]bool{}
	it.shown = slices.DeleteFunc(it.shown, func(e *edit) bool {
		switch {
		case isCRD && (e.at.hasKey("openAPIV3Schema") || it.old() == nil || it.after == nil):
			it.schemaEdits++
		case it.old() != nil && it.after != nil && d.isRoutine(e) && !it.isImmutable(e):
			keys[e.at.key] = true
		default:
			return false
		}
		return true
	})
	for key := range keys {
		if strings.HasPrefix(key, "checksum") {
			key = "checksums"
		}
		routine[key] += len(it.clusters)
	}
}

// shareEdits takes out of the items the edits that several have, and returns one block for each set of items.
func shareEdits(items []*item) []block {
	type holder struct {
		*item
		edits []*edit
	}
	holders := map[string][]holder{}
	for _, it := range items {
		names := ownNames(it.step)
		prefix := fmt.Sprint(it.id.GroupKind(), it.action, it.fate != nil && it.fate.Cause != nil, it.reason)
		if it.old() != nil && it.after != nil {
			for _, e := range it.shown {
				key := prefix + e.signature(names)
				holders[key] = append(holders[key], holder{it, []*edit{e}})
			}
		} else if len(it.shown) > 0 { // a new or deleted object is shown whole or not at all
			key := prefix + strings.Join(each(it.shown, func(e *edit) string { return e.signature(names) }), "\n")
			holders[key] = append(holders[key], holder{it, it.shown})
		}
	}
	var blocks []block
	position := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(holders)) {
		group := slices.CompactFunc(holders[key], func(a, b holder) bool { return a.item == b.item })
		if len(group) < minShared || group[0].moves() {
			continue
		}
		members := each(group, func(h holder) *item { return h.item })
		set := fmt.Sprint(each(members, func(it *item) string { return it.id.Cluster + it.id.Qualified() }))
		if _, known := position[set]; !known {
			position[set], blocks = len(blocks), append(blocks, block{items: members})
		}
		blocks[position[set]].edits = append(blocks[position[set]].edits, group[0].edits...)
		for _, h := range group {
			h.isShared = true
			h.shown = slices.DeleteFunc(slices.Clone(h.shown), func(e *edit) bool { return slices.Contains(h.edits, e) })
		}
	}
	return blocks
}
