package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// itemKeys are the fields that may identify the items of a list, the likeliest first.
var itemKeys = [][]string{
	{"name"}, {"mountPath"}, {"kind", "name"}, {"containerPort"}, {"port"}, {"port", "protocol"}, {"alert"},
	{"secretKey"}, {"key"}, {"host"}, {"path"}, {"type"}, {"topologyKey"}, {"ip"}, {"id"},
}

// maxPairing bounds the items of two runs that are compared each with each.
const maxPairing = 2500

// list compares two lists. Items pair by their keys, or failing that by their content.
func (p *printer) list(at *path, indent int, before, after []any) {
	if reflect.DeepEqual(before, after) {
		for i, item := range before {
			p.value(at.item(i, ""), indent, "-", some(item), some(item))
		}
		return
	}
	oldKeys, newKeys, keyed := keysOf(before, after)
	partners, moved := pairItems(before, after, oldKeys, newKeys, keyed)
	if p.exact {
		clear(moved)
	}
	paired := map[int]bool{}
	for _, partner := range slices.AppendSeq(slices.Clone(partners), maps.Values(moved)) {
		paired[partner] = true
	}
	itemAt := func(keys []string, i int) *path {
		if keyed {
			return at.item(i, keys[i])
		}
		return at.item(i, "")
	}
	done := 0
	removeUpTo := func(end int) {
		for ; done < end; done++ {
			if !paired[done] {
				p.value(itemAt(oldKeys, done), indent, "-", some(before[done]), version{})
			}
		}
	}
	next := nextPartners(partners, len(before))
	for i, item := range after {
		removeUpTo(next[i])
		var old version
		if from, moves := moved[i]; moves {
			e := &edit{at: itemAt(newKeys, i), movedFrom: from + 1, indent: indent}
			p.lines = append(p.lines, line{added, indent, fmt.Sprintf("# moved here from position %d:", from+1), e})
			old = some(before[from])
		} else if partners[i] >= 0 {
			old = some(before[partners[i]])
		}
		p.value(itemAt(newKeys, i), indent, "-", old, some(item))
	}
	removeUpTo(len(before))
}

// nextPartners returns, for each new item, the first old item that pairs with it or a later one.
func nextPartners(partners []int, end int) []int {
	next := make([]int, len(partners))
	for i, partner := range slices.Backward(partners) {
		if partner >= 0 {
			end = partner
		}
		next[i] = end
	}
	return next
}

// pairItems returns, for each new item, the old one that it is in the same order, or -1.
// Moved has the same for the mappings that are out of order.
func pairItems(before, after []any, oldKeys, newKeys []string, keyed bool) (partners []int, moved map[int]int) {
	partners = make([]int, 0, len(after))
	runs := differences(oldKeys, newKeys)
	left := map[string]int{}
	done := 0
	for _, run := range runs {
		for ; done < run.Start; done++ {
			partners = append(partners, done)
		}
		for ; done < run.End; done++ {
			left[oldKeys[done]] = done
		}
		partners = append(partners, slices.Repeat([]int{-1}, run.ReplEnd-run.ReplStart)...)
	}
	for ; done < len(before); done++ {
		partners = append(partners, done)
	}
	moved = map[int]int{}
	isMoved := map[int]bool{}
	for i, item := range after {
		from, wasThere := left[newKeys[i]]
		if _, isMapping := item.(fields); isMapping && wasThere && partners[i] < 0 {
			moved[i], isMoved[from] = from, true
			delete(left, newKeys[i])
		}
	}
	if keyed {
		return partners, moved
	}
	for _, run := range runs {
		oldCount, newCount := run.End-run.Start, run.ReplEnd-run.ReplStart
		from := run.Start
		for i := run.ReplStart; i < run.ReplEnd; i++ {
			if _, moves := moved[i]; moves {
				continue
			}
			end := run.End
			if oldCount*newCount > maxPairing {
				end = min(end, from+1)
			}
			partners[i] = mostAlike(before[:end], from, after[i], isMoved, oldCount == newCount)
			from = max(from, partners[i]+1)
		}
	}
	return partners, moved
}

// mostAlike returns the index, at or after a start, of the item that an edited one most likely was, or -1.
func mostAlike(candidates []any, start int, item any, taken map[int]bool, sameCount bool) int {
	best, most := -1, 0
	for i := start; i < len(candidates); i++ {
		score := likeness(candidates[i], item)
		if sameCount && i == start && reflect.TypeOf(candidates[i]) == reflect.TypeOf(item) {
			score++
		}
		if !taken[i] && score > most {
			best, most = i, score
		}
	}
	return best
}

// likeness counts the fields that two mappings share. Two arguments are alike if they set the same flag.
func likeness(before, after any) int {
	oldText, _ := before.(string)
	newText, _ := after.(string)
	if flag, _, isFlag := strings.Cut(oldText, "="); isFlag && strings.HasPrefix(newText, flag+"=") {
		return 2
	}
	oldFields, _ := before.(fields)
	newFields, _ := after.(fields)
	same := 0
	for key, value := range oldFields {
		if reflect.DeepEqual(value, newFields[key]) {
			same++
		}
	}
	if 2*same < min(len(oldFields), len(newFields)) {
		return 0
	}
	return 2 * same
}

// keysOf returns what identifies each item of two lists. Where no field does, it is the item's content.
func keysOf(before, after []any) (oldKeys, newKeys []string, keyed bool) {
	for _, names := range itemKeys {
		oldKeys, newKeys = keysBy(before, names), keysBy(after, names)
		// A list of one item whose key changes is more likely edited than replaced.
		if oldKeys != nil && newKeys != nil && (len(before)+len(after) > 2 || oldKeys[0] == newKeys[0]) {
			return oldKeys, newKeys, true
		}
	}
	return each(before, compactJSON), each(after, compactJSON), false
}

// keysBy returns nil unless the fields tell every item from the others.
func keysBy(items []any, names []string) []string {
	var keys []string
	seen := map[string]bool{}
	for _, item := range items {
		mapping, _ := item.(fields)
		var parts []string
		for _, name := range names {
			switch value := mapping[name].(type) {
			case string, json.Number:
				parts = append(parts, fmt.Sprint(value))
			default:
				return nil
			}
		}
		key := strings.Join(parts, "/")
		if key == "" || seen[key] {
			return nil
		}
		seen[key] = true
		keys = append(keys, key)
	}
	return keys
}

func compactJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(out.String(), "\n")
}
