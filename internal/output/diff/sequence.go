package diff

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// differences returns the runs in which two sequences differ.
func differences(before, after []string) []lcs.Diff {
	if slices.Equal(before, after) {
		return nil
	}
	// The library gives up after some dozens of differences and returns the rest as one run. Lines
	// that are unique on both sides cut the sequences into parts that it can handle.
	var runs []lcs.Diff
	oldStart, newStart := 0, 0
	for _, anchor := range append(anchors(before, after), [2]int{len(before), len(after)}) {
		oldPart, newPart := before[oldStart:anchor[0]], after[newStart:anchor[1]]
		if !slices.Equal(oldPart, newPart) {
			for _, run := range lcs.DiffLines(oldPart, newPart) {
				runs = append(runs, lcs.Diff{
					Start: oldStart + run.Start, End: oldStart + run.End,
					ReplStart: newStart + run.ReplStart, ReplEnd: newStart + run.ReplEnd,
				})
			}
		}
		oldStart, newStart = anchor[0]+1, anchor[1]+1
	}
	return runs
}

// anchors returns the positions of the longest ascending series of items that each side has exactly once.
func anchors(before, after []string) [][2]int {
	type seen struct{ inBefore, inAfter, position int }
	counts := map[string]seen{}
	for _, text := range before {
		counts[text] = seen{inBefore: counts[text].inBefore + 1}
	}
	for i, text := range after {
		counts[text] = seen{counts[text].inBefore, counts[text].inAfter + 1, i}
	}
	type link struct {
		pair     [2]int
		previous *link
	}
	var tails []*link // tails[n] ends the best series of length n+1
	for i, text := range before {
		count := counts[text]
		if count.inBefore != 1 || count.inAfter != 1 {
			continue
		}
		n, _ := slices.BinarySearchFunc(tails, count.position, func(l *link, position int) int { return l.pair[1] - position })
		next := &link{pair: [2]int{i, count.position}}
		if n > 0 {
			next.previous = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, nil)
		}
		tails[n] = next
	}
	pairs := make([][2]int, len(tails))
	if len(tails) > 0 {
		for n, l := len(tails)-1, tails[len(tails)-1]; l != nil; n, l = n-1, l.previous {
			pairs[n] = l.pair
		}
	}
	return pairs
}
