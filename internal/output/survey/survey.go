// Package survey tells a new user what gitopsvet sees in a repository, and drafts the config that settles the rest.
package survey

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxItems bounds what the text shows of one section. The config has them all.
const maxItems = 8

// Survey is a list of sections, the worst first.
type Survey struct {
	found    []string
	sections []section
	offer    string
}

type section struct {
	title string
	items []item
}

// item is one thing to look at. Its remedy is a line of the config, or else advice.
type item struct {
	text, config, advice string
	count                int
}

// New surveys a revision. Unreached are the manifests that no owner reads.
func New(g *repograph.Graph, unreached []string) Survey {
	guesses := slices.Clone(g.Assumptions)
	for _, owner := range g.Owners {
		guesses = append(guesses, owner.Assumptions...)
	}
	isSkipped := func(a repograph.Assumption) bool { return a.Kind == repograph.AssumedSkipped }
	for _, guess := range guesses {
		unreached = slices.DeleteFunc(unreached, func(file string) bool { return isSkipped(guess) && file == guess.Subject })
	}
	return Survey{found: clusters(g), offer: importOffer(g), sections: []section{
		{"Does not build", failures(g)},
		{"Not rendered", gaps(g)},
		{"Assumed, on thin evidence", assumptions(guesses, func(a repograph.Assumption) bool { return a.Answer == repograph.Open && !isSkipped(a) })},
		{"Manifests that nothing applies", directories(g, unreached)},
		{"Skipped", assumptions(guesses, isSkipped)},
		{"Assumed", assumptions(guesses, func(a repograph.Assumption) bool { return a.Answer != repograph.Open && !isSkipped(a) })},
	}}
}

func clusters(g *repograph.Graph) []string {
	type counts struct {
		kinds    map[string]int
		rendered int
	}
	byName := map[string]counts{}
	for _, owner := range g.Owners {
		c := byName[owner.ID.Cluster]
		if c.kinds == nil {
			c.kinds = map[string]int{}
		}
		if c.kinds[owner.ID.Kind]++; owner.Complete() {
			c.rendered++
		}
		byName[owner.ID.Cluster] = c
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		c := byName[name]
		var kinds []string
		for _, kind := range slices.Sorted(maps.Keys(c.kinds)) {
			kinds = append(kinds, screen.Count(c.kinds[kind], kind))
		}
		line := fmt.Sprintf("cluster %s: %s; %d rendered in full", name, strings.Join(kinds, ", "), c.rendered)
		if imported := g.Imports[name]; imported != nil {
			line += fmt.Sprintf(", with %s in %s", imported.Title(), imported.File)
		}
		lines = append(lines, line)
	}
	return lines
}

// merged keeps the first item of each key with a count, the largest count first.
type merged struct {
	items    []item
	position map[string]int
}

func (m *merged) add(key string, it item) {
	if m.position == nil {
		m.position = map[string]int{}
	}
	if _, known := m.position[key]; !known {
		m.position[key], m.items = len(m.items), append(m.items, it)
	}
	m.items[m.position[key]].count++
}

func (m *merged) sorted() []item {
	slices.SortStableFunc(m.items, func(a, b item) int { return b.count - a.count })
	return m.items
}

func failures(g *repograph.Graph) []item {
	var all merged
	masker := mask.New(g)
	for _, owner := range g.Owners {
		if f := owner.Failure; f != nil {
			all.add(f.Message, item{text: owner.ID.Title() + ": " + masker.Message(f.Message), advice: cmp.Or(f.Help, "`gitopsvet check --all` shows the line")})
		}
	}
	return all.sorted()
}

var gapAdvice = map[repograph.GapKind]string{
	repograph.GapRemote:     "run `gitopsvet fetch`; for a repository of your own, pass a clone with --with",
	repograph.GapMissingRef: "fetch that branch or tag, or pass --branch if changes deploy to it",
}

func gaps(g *repograph.Graph) []item {
	var all merged
	masker := mask.New(g)
	for _, owner := range g.Owners {
		counted := map[string]bool{}
		for _, gap := range owner.Gaps {
			key := cmp.Or(gap.Config, gapAdvice[gap.Kind], gap.Reason)
			waiver := fmt.Sprintf("ignore: [{gap: %q, reason: WHY THIS IS REVIEWED BY HAND}]", owner.ID)
			if !counted[key] {
				reason := strings.Replace(gap.Reason, tree.ErrNotFetched.Error(), "not downloaded", 1) // the advice has the command
				it := item{text: owner.ID.Title() + ": " + masker.Message(reason), advice: gapAdvice[gap.Kind]}
				if it.advice == "" {
					it.config = cmp.Or(gap.Config, waiver)
				}
				all.add(key, it)
			}
			counted[key] = true
		}
	}
	return all.sorted()
}

func assumptions(guesses []repograph.Assumption, keep func(repograph.Assumption) bool) []item {
	var items []item
	for _, a := range guesses {
		it := item{text: mask.Message(a.Message + ", as " + a.Evidence), config: mask.Message(a.Config)}
		if keep(a) && !slices.Contains(items, it) {
			items = append(items, it)
		}
	}
	return items
}

// directories groups files by the highest directory in which nothing is in use.
func directories(g *repograph.Graph, files []string) []item {
	inUse := map[string]bool{".": true}
	for _, owner := range g.Owners {
		for _, file := range slices.Concat(owner.Inputs, owner.Paths, []string{owner.Object.Manifest.Origin.Path}) {
			for ; !inUse[file] && file != "/"; file = path.Dir(file) {
				inUse[file] = true
			}
		}
	}
	var all merged
	for _, file := range files {
		dir := file
		for !inUse[path.Dir(dir)] {
			dir = path.Dir(dir)
		}
		all.add(dir, item{text: file, config: fmt.Sprintf("exclude: [%q]", dir), advice: "if nothing applies it; otherwise name what does under `roots:`"})
	}
	return all.sorted()
}

func (it item) title() string {
	if it.count > 1 {
		return escape.Line(fmt.Sprintf("%s (and %d more)", it.text, it.count-1))
	}
	return escape.Line(it.text)
}

// Text returns the survey for a terminal.
func (s Survey) Text() string {
	var out strings.Builder
	out.WriteString("Found:\n")
	for _, line := range s.found {
		fmt.Fprintf(&out, "  %s\n", escape.Line(line))
	}
	if len(s.found) == 0 {
		out.WriteString("  no Flux Kustomization or Argo CD Application to start from\n    roots: [{engine: flux or argo, path: WHAT IS APPLIED BY HAND}]\n")
	}
	for _, section := range s.sections {
		if len(section.items) > 0 {
			fmt.Fprintf(&out, "\n%s:\n", section.title)
		}
		for _, it := range section.items[:min(len(section.items), maxItems)] {
			fmt.Fprintf(&out, "  %s\n", it.title())
			if remedy := strings.TrimSpace(it.config + "  " + it.advice); remedy != "" {
				fmt.Fprintf(&out, "    %s\n", escape.Line(remedy))
			}
		}
		if more := len(section.items) - maxItems; more > 0 {
			fmt.Fprintf(&out, "  and %d more\n", more)
		}
	}
	return out.String() + s.offer
}

// Config returns a .gitopsvet.yaml in which every suggestion is a comment. Those for one key stand together,
// so that any of them can be switched on.
func (s Survey) Config() string {
	byKey := map[string][]string{}
	var keys []string
	for _, section := range s.sections {
		for _, it := range section.items {
			key, value, isSetting := strings.Cut(escape.Line(it.config), ": ")
			if !isSetting || len(value) < len("[]") {
				continue
			}
			if byKey[key] == nil {
				keys = append(keys, key)
			}
			entry := value[1 : len(value)-1]
			if value[0] == '[' {
				entry = "- " + entry
			}
			byKey[key] = append(byKey[key], fmt.Sprintf("#   # %s: %s\n#   %s\n", section.title, it.title(), entry))
		}
	}
	var out strings.Builder
	out.WriteString("# Settings for gitopsvet. To use a suggestion, uncomment it and its key, and fill in what is in capitals.\nversion: 1\n")
	for _, key := range keys {
		fmt.Fprintf(&out, "\n# %s:\n%s", key, strings.Join(byKey[key], ""))
	}
	return out.String()
}
