//go:build unix

package integration_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	objectsFile = flag.String("objects", "testdata/objects.yaml", "compare the schemas with the API server on the objects of this `file`")
	mutations   = flag.Int("mutations", 1500, "the `number` of mutated objects to compare")
)

func TestSchemasAgreeWithTheAPIServer(t *testing.T) {
	server := startAPIServer(t)
	set, seeds := loadSeeds(t, server)
	var refused, caught int
	compare := func(m *repograph.Manifest, how string) {
		for _, method := range []repograph.ApplyMethod{repograph.ClientSideApply, repograph.ServerSideApply} {
			theirs, ours := server.refusal(m, method), ourRefusal(set, m, method)
			switch {
			case theirs == "" && ours != "":
				t.Errorf("%s %s, %s, method %d: it is accepted, and we say: %s", m.Kind, m.Name, how, method, ours)
			case theirs != "" && ours == "":
				refused++
				t.Logf("missed: %s, %s, method %d: %s", m.Kind, how, method, theirs)
			case theirs != "":
				refused, caught = refused+1, caught+1
			}
		}
	}
	for _, seed := range seeds {
		compare(seed, "as written")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range *mutations {
		compare(mutate(seeds[random.IntN(len(seeds))], random))
	}
	t.Logf("%d objects and %d mutations, each sent in two ways: we refuse %d of the %d that the server refuses", len(seeds), *mutations, caught, refused)
	if caught*10 < refused*9 || refused == 0 {
		t.Error("that is less than 90%")
	}
}

// loadSeeds installs the CRDs of the file, and returns the other objects that the server has a kind for.
func loadSeeds(t *testing.T, server *apiServer) (*schema.Set, []*repograph.Manifest) {
	t.Helper()
	data, err := os.ReadFile(*objectsFile)
	check(t, err)
	manifests, syntaxErr := manifest.Parse(data)
	if syntaxErr != nil {
		t.Fatal(syntaxErr)
	}
	owner, graph := &repograph.Owner{}, &repograph.Graph{}
	var seeds []*repograph.Manifest
	for _, m := range manifests {
		if manifest.GroupKind(m) == repograph.CRD {
			server.define(m)
			owner.Objects = append(owner.Objects, &repograph.Object{ID: repograph.CRD.Named("", "", m.Name), Manifest: m})
		} else {
			seeds = append(seeds, manifest.Edit(m, func(fields manifest.Fields) { delete(manifest.Child(fields, "metadata"), "namespace") }))
		}
	}
	graph.Add(owner)
	for _, crd := range owner.Objects {
		kind, versions := manifest.DefinitionOf(crd.Manifest).Kind, manifest.VersionsOf(crd.Manifest)
		if i := slices.IndexFunc(versions, func(v manifest.Version) bool { return v.Served }); i >= 0 {
			server.waitFor(crd.ID.Name, func() bool {
				return server.collection(&repograph.Manifest{APIVersion: kind.Group + "/" + versions[i].Name, Kind: kind.Kind}) != ""
			})
		}
	}
	return schema.NewSet(graph), slices.DeleteFunc(seeds, func(m *repograph.Manifest) bool { return server.collection(m) == "" })
}

func ourRefusal(set *schema.Set, m *repograph.Manifest, method repograph.ApplyMethod) string {
	redacted := manifest.RedactAll([]*repograph.Manifest{m})[0]
	source, problems := set.Check(&repograph.Object{ID: manifest.GroupKind(m).Named("", "", m.Name), Manifest: redacted})
	for _, p := range problems {
		if schema.Judge(p, source.Source, m.Kind, method) >= schema.MayBeRefused {
			return p.Message
		}
	}
	return ""
}

// slot is one key of a mapping, with the mapping above that one.
type slot struct {
	holder, above manifest.Fields
	key, path     string
}

func slotsOf(value any, above manifest.Fields, path string) (slots []slot) {
	switch value := value.(type) {
	case manifest.Fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if path != "" || key != "apiVersion" && key != "kind" && key != "status" {
				slots = append(slots, slot{value, above, key, path + "." + key})
				slots = append(slots, slotsOf(value[key], value, path+"."+key)...)
			}
		}
	case []any:
		for _, item := range value {
			slots = append(slots, slotsOf(item, above, path+"[]")...)
		}
	}
	return slots
}

// mutate makes one of the slips that people make, and says which.
func mutate(m *repograph.Manifest, random *rand.Rand) (mutated *repograph.Manifest, how string) {
	mutated = manifest.Edit(m, func(fields manifest.Fields) {
		slots := slotsOf(fields, nil, "")
		s := slots[random.IntN(len(slots))]
		value := s.holder[s.key]
		delete(s.holder, s.key)
		switch how = "removed"; random.IntN(7) {
		case 0:
		case 1:
			how, s.holder[s.key+"s"] = "misspelt", value
		case 2:
			if s.above != nil && s.above[s.key] == nil {
				how, s.above[s.key] = "moved up", value
			}
		case 3:
			how, s.holder[s.key] = "emptied", nil
		case 4:
			s.holder[s.key] = []any{7, "7", true, []any{"a"}, manifest.Fields{"a": "b"}}[random.IntN(5)]
			how = fmt.Sprintf("set to %#v", s.holder[s.key])
		default:
			s.holder[s.key] = spoil(value, random)
			how = fmt.Sprintf("set to %.40v", s.holder[s.key])
		}
		how = s.path + " " + how
	})
	return mutated, how
}

// spoil returns another value of the same type.
func spoil(value any, random *rand.Rand) any {
	switch value := value.(type) {
	case string:
		return []string{"", strings.ToUpper(value), strings.ToLower(value), value + "_X", value + " x", strings.Repeat(value, 30)}[random.IntN(6)]
	case []any:
		if len(value) > 0 {
			return append(value, value[0])
		}
	case bool:
		return !value
	case manifest.Fields:
		return manifest.Fields{}
	}
	return []int{-1, 0, 70000}[random.IntN(3)]
}
