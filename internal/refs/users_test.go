package refs

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// describe writes a use as TARGET [PART] at FIELD [(how it differs from a required field of a listed kind)].
func describe(use Use) string {
	var notes []string
	for _, note := range []string{
		map[Need]string{Expected: "expected", Optional: "optional"}[use.Need],
		map[Form]string{Convention: "convention", DNSName: "DNS name", ShortHost: "short host"}[use.Form],
		map[bool]string{true: "may create"}[use.MayCreate],
	} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	text := strings.TrimSpace(use.Target.Kind+"/"+use.Target.Short()+" "+use.Part) + " at " + string(use.At.Field)
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return text
}

// TestUses runs the cases in testdata/uses. The comments "# uses: ..." of a case list all that each of its
// documents uses, apart from its own namespace, or say "nothing".
func TestUses(t *testing.T) {
	cases := readCases(t, "uses")
	requireCaseForEach(t, users, cases)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var want []string
			for _, expected := range c.expected {
				if expected != [2]string{"uses", "nothing"} {
					want = append(want, expected[1])
				}
			}
			slices.Sort(want)
			graph := graphOf(t, c.documents)
			index := NewIndex(graph)
			for object := range graph.Objects() {
				var got []string
				for _, use := range index.Uses(object) {
					if use.Form != Placement {
						got = append(got, describe(use))
					}
					if !slices.Contains(index.Users(use.Target), use) {
						t.Errorf("%s is not among the users of its target", describe(use))
					}
				}
				slices.Sort(got)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", object.ID.Title(), diff)
				}
			}
		})
	}
}
