package parallel

import (
	"slices"
	"testing"
)

func TestEachIndexIsDoneOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		calls := make([]int, n)
		Each(n, func(i int) { calls[i]++ })
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d indexes got the calls %v", n, calls)
		}
	}
}
