package reach

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// place is one thing that an expression can stand for.
type place struct {
	// isValue is set for a key or an item of the values, and children then has those right below it.
	isValue  bool
	children map[string]*place
	// constant is set for a string that a template writes out.
	constant *string
	// texts are its strings that tpl could run.
	texts []string

	// fields has what lies under each key, and others what lies under keys that are not known.
	fields map[string]*set
	others set
	// keys are those of fields, in the order in which they came.
	keys []string
	// merged has the mappings that were merged into it.
	merged set

	// asked has the keys that templates look up in a value, whether or not it has them.
	asked map[string]bool
	// isReached is set once an expression stands for it, and isConsumed once all that lies below it counts.
	isReached, isConsumed bool
	// visit is the last search that came by.
	visit int
}

// set is a set of places that only grows, in the order in which they came.
type set struct {
	places []*place
	has    map[*place]bool
}

func (s *set) insert(p *place) (isNew bool) {
	if s.has[p] {
		return false
	}
	if s.has == nil {
		s.has = map[*place]bool{}
	}
	s.has[p], s.places = true, append(s.places, p)
	return true
}

func (p *place) slot(key string) *set {
	if p.fields == nil {
		p.fields = map[string]*set{}
	}
	if p.fields[key] == nil {
		p.fields[key], p.keys = &set{}, append(p.keys, key)
	}
	return p.fields[key]
}

// child returns the value under a key of another, and adds it if no layer of values has it.
func (p *place) child(key string) *place {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	if p.children[key] == nil {
		p.children[key] = &place{isValue: true}
		p.slot(key).insert(p.children[key])
	}
	return p.children[key]
}

// fill adds one layer of values.
func (p *place) fill(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			p.addText(key)
			p.child(key).fill(value[key])
		}
	case []any:
		for i, item := range value {
			p.child(strconv.Itoa(i)).fill(item)
		}
	case string:
		p.addText(value)
	}
}

func (p *place) addText(text string) {
	if strings.Contains(text, "{{") {
		p.texts = append(p.texts, text)
	}
}

// add puts places into a set, and has the flow go on if one is new.
func (f *flow) add(into *set, places ...*place) (grew bool) {
	f.work += len(places)
	for _, p := range places {
		grew = into.insert(p) || grew
	}
	f.grew = f.grew || grew
	return grew
}

// closure returns some places and all that next leads to from them, each once.
func (f *flow) closure(start []*place, next func(*place) []*place) []*place {
	f.visit++
	var found []*place
	take := func(places []*place) {
		f.work += len(places)
		for _, p := range places {
			if p.visit != f.visit {
				p.visit, found = f.visit, append(found, p)
			}
		}
	}
	take(start)
	for i := 0; i < len(found); i++ { //nolint:intrange // take makes found longer.
		take(next(found[i]))
	}
	return found
}

func (f *flow) withMerged(places []*place) []*place {
	return f.closure(places, func(p *place) []*place { return p.merged.places })
}

// below returns some places and all that lies in them, at any depth.
func (f *flow) below(places []*place) []*place {
	return f.closure(places, func(p *place) []*place { return append(p.contents(), p.merged.places...) })
}

func (p *place) contents() []*place {
	inside := slices.Clone(p.others.places)
	for _, key := range p.keys {
		inside = append(inside, p.fields[key].places...)
	}
	return inside
}

// reach marks the result of a look-up, and returns each of its places once.
func (f *flow) reach(places []*place) []*place {
	return f.closure(places, func(p *place) []*place {
		p.isReached = true
		return nil
	})
}

// field returns what lies under one key of some places.
func (f *flow) field(of []*place, key string) []*place {
	var found []*place
	for _, p := range f.withMerged(of) {
		if p.isValue {
			if p.asked == nil {
				p.asked = map[string]bool{}
			}
			p.asked[key] = true
		}
		if field := p.fields[key]; field != nil {
			found = append(found, field.places...)
		} else {
			found = append(found, f.computed)
		}
		found = append(found, p.others.places...)
	}
	return f.reach(found)
}

// elements returns what lies under any key of some places.
func (f *flow) elements(of []*place) []*place {
	found := []*place{f.computed}
	for _, p := range f.withMerged(of) {
		found = append(found, p.contents()...)
	}
	return f.reach(found)
}

// lookUp returns what lies under a key that an expression gives. One that is no constant may be any key.
func (f *flow) lookUp(of, keys []*place) []*place {
	var found []*place
	for _, key := range keys {
		if key.constant == nil {
			return f.elements(of)
		}
		found = append(found, f.field(of, *key.constant)...)
	}
	return found
}

// store puts a value under a key that an expression gives.
func (f *flow) store(into *place, keys, value []*place) {
	if into == f.computed || into.constant != nil {
		return
	}
	for _, key := range keys {
		if key.constant == nil {
			f.add(&into.others, value...)
		} else {
			f.add(into.slot(*key.constant), value...)
		}
	}
}
