package draw

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// dice make the generator's choices. Each choice has a name, and depends only on the seed and that name. So one choice can be
// switched off while all others stay as they were, which is how a case is shrunk.
type dice struct {
	seed   string
	prefix string
	// off holds the choices that take their plainest value.
	off []string
	// made collects the choices that did not.
	made *[]string
}

// at returns dice whose choices are named below a name.
func (d dice) at(name string) dice {
	d.prefix += name + "/"
	return d
}

// roll returns a number between 0 and 1.
func (d dice) roll(name string) float64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s%s", d.seed, d.prefix, name))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}

// allow reports whether a choice may take another value than its plainest, and if so notes that it did.
func (d dice) allow(name string) bool {
	name = d.prefix + name
	if slices.Contains(d.off, name) {
		return false
	}
	if !slices.Contains(*d.made, name) {
		*d.made = append(*d.made, name)
	}
	return true
}

// chance returns true for some percentage of seeds.
func (d dice) chance(name string, percent float64) bool {
	return d.roll(name)*100 < percent && d.allow(name)
}

// maybe returns one of some values for some percentage of seeds, and else zero.
func maybe[T any](d dice, name string, percent float64, values ...T) T {
	var value T
	if d.chance(name, percent) {
		value = values[int(d.roll(name+"/value")*float64(len(values)))]
	}
	return value
}

// named is something that an edit can be aimed at.
type named interface{ key() string }

// pick returns one of the candidates that pass a test, or false. Taking other candidates away does not change the answer.
func pick[T named](d dice, name string, candidates []T, test func(T) bool) (T, bool) {
	var best T
	lowest := math.Inf(1)
	for _, candidate := range candidates {
		if roll := d.roll(name + "/" + candidate.key()); roll < lowest && (test == nil || test(candidate)) {
			best, lowest = candidate, roll
		}
	}
	return best, lowest < 1
}
