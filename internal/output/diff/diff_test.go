package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/output/diff"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var scalars = []any{1, 2.5, true, nil, "", "web", "yes", "010", "a: b", "é", "one\ntwo\nthree\n", "one\n2\nthree", " lead\n\n", "::warning::x"}

func randomValue(random *rand.Rand, depth int) any {
	switch choice := random.IntN(4); {
	case depth == 0 || choice == 0:
		return scalars[random.IntN(len(scalars))]
	case choice == 1:
		items := []any{}
		for _, i := range random.Perm(4)[:random.IntN(4)] {
			item := randomValue(random, depth-1)
			if depth%2 == 0 {
				item = manifest.Fields{"name": fmt.Sprint("item-", i), "size": item}
			}
			items = append(items, item)
		}
		return items
	}
	fields := manifest.Fields{}
	for range random.IntN(4) {
		fields[[]string{"a", "b", "c.d/e", "image"}[random.IntN(4)]] = randomValue(random, depth-1)
	}
	return fields
}

// edited returns a value of which some parts are drawn again.
func edited(random *rand.Rand, value any) any {
	if random.IntN(5) == 0 {
		return randomValue(random, 2)
	}
	switch value := value.(type) {
	case manifest.Fields:
		fields := manifest.Fields{}
		for _, key := range []string{"a", "b", "c.d/e", "image"} {
			if item, has := value[key]; has {
				fields[key] = edited(random, item)
			}
		}
		return fields
	case []any:
		items := slices.Clone(value)
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return items
	}
	return value
}

func graphOf(revision repograph.Revision, specs []any) *repograph.Graph {
	id := repograph.Kustomization.Named("home", "flux-system", "apps")
	g, owner := &repograph.Graph{Revision: revision}, &repograph.Owner{ID: id}
	owner.Object = &repograph.Object{ID: id, Manifest: &repograph.Manifest{JSON: []byte("{}")}, Owns: owner, Revision: revision}
	for i, spec := range specs {
		name := fmt.Sprint("widget-", i)
		m, _ := manifest.New(manifest.Fields{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": manifest.Fields{"name": name}, "spec": spec})
		owner.Objects = append(owner.Objects, &repograph.Object{ID: manifest.GroupKind(m).Named("home", "", name), Manifest: m, Owner: owner, Revision: revision})
	}
	g.Add(owner)
	return g
}

// apply applies a unified diff, and fails if its context or its line numbers are wrong.
func apply(t *testing.T, text, hunks string) string {
	t.Helper()
	old, next := strings.SplitAfter(text, "\n"), 0
	var out strings.Builder
	for line := range strings.Lines(hunks) {
		switch {
		case strings.HasPrefix(line, "@@ -"):
			start, _ := strconv.Atoi(line[4:strings.IndexByte(line, ',')])
			for ; next < start-1; next++ {
				out.WriteString(old[next])
			}
		case line[0] != '+' && old[next] != line[1:]:
			t.Fatalf("line %d is %q, and the diff has %q:\n%s", next+1, old[next], line, hunks)
		case line[0] != '+':
			next++
		}
		if line[0] == '+' || line[0] == ' ' {
			out.WriteString(line[1:])
		}
	}
	return out.String() + strings.Join(old[next:], "")
}

func TestTheDiffTurnsBaseIntoHead(t *testing.T) {
	compared := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 7))
		var before, after []any
		for range 3 {
			spec := randomValue(random, 4)
			before, after = append(before, spec), append(after, edited(random, spec))
		}
		change := &repograph.Change{Base: graphOf(repograph.Base, before), Head: graphOf(repograph.Head, after)}
		hunks := map[string]string{}
		for _, record := range diff.New(change, diff.Options{Full: true}).Records(true).Changes {
			hunks[record.Object] = record.Diff
		}
		folded := diff.New(change, diff.Options{}).Text(false)
		for old, edited := range change.Updates() {
			compared++
			patched, err := manifest.Parse([]byte(apply(t, diff.YAML(manifest.FieldsOf(old.Manifest)), hunks[old.ID.String()])))
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if difference := cmp.Diff(string(edited.Manifest.JSON), string(patched[0].JSON)); difference != "" {
				t.Errorf("seed %d, %s:\n%s", seed, old.ID, difference)
			}
			if !strings.Contains(folded, old.ID.Name) {
				t.Errorf("seed %d: the folded diff does not name %s:\n%s", seed, old.ID, folded)
			}
		}
	}
	if compared < 100 {
		t.Errorf("only %d objects changed", compared)
	}
}
