package refs

import (
	"strings"
	"testing"
)

// TestProvisions runs the cases in testdata/provides. Their comments name an object, and perhaps a key, port or listener:
//
//	# has: Secret/shop/db password   the cluster has it, or may
//	# lacks: Secret/shop/db token    it has not
//	# leaves: Secret/shop/db stale   what remains once it is no longer asked for: nothing, stale or intact
func TestProvisions(t *testing.T) {
	leftovers := map[string]Leftover{"nothing": Nothing, "stale": Stale, "intact": Intact}
	cases := readCases(t, "provides")
	requireCaseForEach(t, makers, cases)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			index := NewIndex(graphOf(t, c.documents))
			for _, expected := range c.expected {
				name, detail, _ := strings.Cut(expected[1], " ")
				id, holds := parseID(name), false
				switch expected[0] {
				case "has":
					holds = index.Satisfies(Use{Target: id, Part: detail})
				case "lacks":
					// A part is only lacking in an object that exists.
					holds = !index.Satisfies(Use{Target: id, Part: detail}) && (detail == "" || index.Exists(id))
				case "leaves":
					want, isWord := leftovers[detail]
					providers := index.Providers(id)
					holds = isWord && len(providers) > 0 && providers[0].Leftover == want
				}
				if !holds {
					t.Errorf("not true: %s: %s", expected[0], expected[1])
				}
			}
		})
	}
}

func TestProvidedInTheConfig(t *testing.T) {
	graph := graphOf(t, "")
	graph.Provided = []string{"Secret/*/registry"}
	index := NewIndex(graph)
	if !index.Satisfies(Use{Target: parseID("Secret/shop/registry"), Part: "any"}) || index.Exists(parseID("Secret/shop/other")) {
		t.Error("the glob must provide the Secret registry, with any key, and no other")
	}
}
