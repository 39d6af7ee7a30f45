package main

import (
	"slices"
	"testing"
)

func TestParseSeeds(t *testing.T) {
	if _, seeds, err := parseSeeds("flux", "3-5,9"); !slices.Equal(seeds, []int{3, 4, 5, 9}) {
		t.Errorf("got %v, %v", seeds, err)
	}
	for _, args := range [][2]string{{"argo", "1"}, {"flux", ""}, {"flux", "5-3"}, {"flux", "1-x"}} {
		if _, _, err := parseSeeds(args[0], args[1]); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}
