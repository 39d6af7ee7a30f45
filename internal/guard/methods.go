package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// method returns the new content of the files in which it puts the guards that some fates need.
type method func(change *repograph.Change, files *tree.Tree, needs repograph.Fates) (map[string][]byte, error)

var errNoPlace = errors.New("there is no place for the guard")

// annotateFile writes each guard into the object's own manifest.
func annotateFile(change *repograph.Change, files *tree.Tree, needs repograph.Fates) (map[string][]byte, error) {
	locator, set := locate.New(change, files, nil), fix.NewSet(files.ReadFile)
	for _, need := range needs {
		place, isExact := locator.Manifest(need.Object.Ref(""))
		if !isExact {
			return nil, errNoPlace
		}
		if err := set.Add([]check.PlacedEdit{{At: spanOf(place), Annotation: need.Guard}}); err != nil {
			return nil, err
		}
	}
	edited := map[string][]byte{}
	for _, file := range set.Files() {
		edited[file.Path] = file.After
	}
	return edited, nil
}

func spanOf(place locate.Place) check.Span {
	return check.Span{Path: place.Path, Line: place.Line, Column: place.Column}
}

// patchKustomization adds a patch to the kustomization file in the owner's directory.
func patchKustomization(_ *repograph.Change, files *tree.Tree, needs repograph.Fates) (map[string][]byte, error) {
	return addPatches(files, needs, func(owner *repograph.Owner) (check.Span, []string) {
		if len(owner.Paths) != 1 {
			return check.Span{}, nil
		}
		file, _ := kustomize.File(tree.NewView(files, nil), owner.Paths[0])
		return check.Span{Path: file}, []string{"patches"}
	})
}

// patchOwner adds a patch to the manifest of a Kustomization, or of an Application that runs kustomize.
func patchOwner(change *repograph.Change, files *tree.Tree, needs repograph.Fates) (map[string][]byte, error) {
	locator := locate.New(change, files, nil)
	return addPatches(files, needs, func(owner *repograph.Owner) (check.Span, []string) {
		place, isExact := locator.Manifest(owner.Ref(""))
		switch {
		case isExact && owner.ID.GroupKind() == repograph.Kustomization:
			return spanOf(place), []string{"spec", "patches"}
		case isExact && slices.ContainsFunc(owner.Inputs, source.IsKustomization):
			return spanOf(place), []string{"spec", "source", "kustomize", "patches"}
		}
		return check.Span{}, nil
	})
}

func addPatches(files *tree.Tree, needs repograph.Fates, listOf func(*repograph.Owner) (check.Span, []string)) (map[string][]byte, error) {
	type addition struct {
		at   check.Span
		keys []string
		item string
	}
	var additions []addition
	for _, need := range needs {
		at, keys := listOf(need.Object.Owner)
		if at.Path == "" {
			return nil, errNoPlace
		}
		item := patchFor(need)
		if !slices.ContainsFunc(additions, func(a addition) bool { return a.at == at && a.item == item }) {
			additions = append(additions, addition{at, keys, item})
		}
	}
	// An edit moves only the lines below it.
	slices.SortStableFunc(additions, func(a, b addition) int { return cmp.Compare(b.at.Line, a.at.Line) })
	edited := map[string][]byte{}
	for _, a := range additions {
		content := edited[a.at.Path]
		var err error
		if content == nil {
			if content, err = files.ReadFile(a.at.Path); err != nil {
				return nil, err
			}
		}
		if edited[a.at.Path], err = fix.AddItem(content, a.at, a.keys, a.item); err != nil {
			return nil, err
		}
	}
	return edited, nil
}

// generatedSuffix is the hash that kustomize appends after it has applied the patches.
var generatedSuffix = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

// patchFor returns an entry of patches that sets a guard, in YAML's flow style.
func patchFor(need *repograph.Fate) string {
	m, guard := need.Object.Manifest, need.Guard
	name := m.Name
	if kind := need.Object.ID.GroupKind(); kind == repograph.ConfigMap || kind == repograph.Secret {
		name = generatedSuffix.ReplaceAllString(name, "")
	}
	body, _ := json.Marshal(manifest.Fields{ // all of it is strings
		"apiVersion": m.APIVersion, "kind": m.Kind,
		"metadata": manifest.Fields{"name": name, "annotations": manifest.Fields{guard.Key: fix.AnnotationValue(guard.Key, m.Annotations[guard.Key], guard.Value)}},
	})
	return fmt.Sprintf("{target: {kind: %s, name: %q}, patch: '%s'}", m.Kind, name, strings.ReplaceAll(string(body), "'", "''"))
}
