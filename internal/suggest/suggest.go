// Package suggest finds the word that a misspelt one was meant to be.
package suggest

import "strings"

// maxLength keeps the quadratic comparison cheap. No Kubernetes name is longer.
const maxLength = 253

// Nearest returns the candidate that is fewest edits from word, or "" if none is near.
// Case is free, and ties go to the candidate that sorts first. It never gives word itself.
func Nearest(word string, candidates []string) string {
	typed := []rune(strings.ToLower(word))
	if len(typed) > maxLength {
		return ""
	}
	best, fewest := "", min(3, (len(typed)+1)/4)
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if candidate == word || max(len(typed)-len(meant), len(meant)-len(typed)) > fewest {
			continue
		}
		if edits := distance(typed, meant); edits < fewest || edits == fewest && (best == "" || candidate < best) {
			best, fewest = candidate, edits
		}
	}
	return best
}

// Distance returns the number of edits between two words.
func Distance(a, b string) int { return distance([]rune(a), []rune(b)) }

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, row[j]+1, previous[j+1]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
