package repograph

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestPathNotation(t *testing.T) {
	spec := Path("spec")
	for want, got := range map[Path]Path{
		"spec":                   Path("").Key("spec"),
		"spec.ports[0].name":     spec.Key("ports").Index(0).Key("name"),
		"spec.a.b":               spec.Key("a", "b"),
		"spec.80":                spec.Key("80"),
		"spec[example.com/a].b":  spec.Key("example.com/a", "b"),
		"spec[a/b]":              spec.Key("a/b"),
		"spec[a b]":              spec.Key("a b"),
		"[a.b]":                  Path("").Key("a.b"),
		`spec["a[0]"]`:           spec.Key("a[0]"),
		`spec["say \"a\\b\""]`:   spec.Key(`say "a\b"`),
		`spec[""]`:               spec.Key(""),
		"spec.containers[web]":   spec.Key("containers").Named("web"),
		"spec.values.a[b.c][1]":  ParsePath(".spec.values[a][b.c][1]"),
		`spec.a[].b[]["c[1]"].2`: Path(`spec.a[0].b[12]["c[1]"].2`).EveryItem(),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPathValueIn(t *testing.T) {
	document := map[string]any{"a.b": []any{"first", map[string]any{"0": "zero"}}}
	for path, want := range map[Path]any{
		"[a.b][0]": "first", "[a.b][1].0": "zero", "[a.b][2]": nil, "[a.b][]": nil, "[a.b][0].c": nil, "a.b": nil,
	} {
		if got := path.ValueIn(document); got != want {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

func randomText(random *rand.Rand) (text string) {
	pieces := []string{"a", "b", "0", "12", ".", "/", " ", "[", "]", `"`, `\`, "é", "\n", "\xff"}
	for range random.IntN(4) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func randomPath(random *rand.Rand) (path Path, steps []Step) {
	for range random.IntN(4) {
		if random.IntN(4) == 0 {
			i := random.IntN(13)
			path, steps = path.Index(i), append(steps, Step{Key: strconv.Itoa(i), IsItem: true})
		} else {
			key := randomText(random)
			path, steps = path.Key(key), append(steps, Step{Key: key})
		}
	}
	return path, steps
}

func TestPathsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		path, steps := randomPath(random)
		if got := path.Steps(); !slices.Equal(got, steps) || ParsePath(string(path)) != path {
			t.Fatalf("%q has the steps %+v, want %+v", path, got, steps)
		}
		outer, outerSteps := randomPath(random)
		want := len(outerSteps) <= len(steps) && slices.Equal(outerSteps, steps[:len(outerSteps)])
		if path.Within(outer) != want {
			t.Fatalf("%q within %q: want %v", path, outer, want)
		}
		if below := outer.Append(steps...); !below.Within(outer) {
			t.Fatalf("%q is not within %q", below, outer)
		}
	}
}

func TestAnyTextParses(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 50000 {
		text := randomText(random) + randomText(random) + randomText(random)
		if path := ParsePath(text); !slices.Equal(path.Steps(), Path(text).Steps()) {
			t.Fatalf("%q and its spelling %q have different steps", text, path)
		}
	}
}
