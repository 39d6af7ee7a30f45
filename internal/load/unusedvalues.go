package load

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findUnusedValues probes the values of the releases that a change alters, in both revisions. It costs renders,
// so base is probed only where head has such values.
func (l *Loader) findUnusedValues(change *repograph.Change, base, head *side) {
	probed := slices.DeleteFunc(slices.Clone(change.Head.Owners), func(owner *repograph.Owner) bool {
		return owner.Failure != nil || !l.All && !altersValues(change, owner)
	})
	copies := anchors{index: head.rev.Index(), byFile: map[string][]repograph.Path{}}
	var earlier []*repograph.Owner
	for i, found := range head.UnusedValues(probed) {
		found = slices.DeleteFunc(found, copies.explain)
		change.Head.Review.UnusedValues = append(change.Head.Review.UnusedValues, found...)
		switch before := change.Base.Owner(probed[i].ID); {
		case len(found) == 0 || before == nil:
		case before.Failure != nil || len(before.Objects) == 0 && before.Chart == "" && slices.ContainsFunc(before.Gaps, isLasting):
			// Base can't tell what it read, so whoever repairs its build is not blamed.
			change.Base.Review.UnusedValues = append(change.Base.Review.UnusedValues, found...)
		default:
			earlier = append(earlier, before)
		}
	}
	change.Base.Review.UnusedValues = append(change.Base.Review.UnusedValues, slices.Concat(base.UnusedValues(earlier)...)...)
}

// altersValues reports whether a change can alter what an owner of head gives to a chart, or what that chart reads.
func altersValues(change *repograph.Change, owner *repograph.Owner) bool {
	before := change.Base.Owner(owner.ID)
	return before == nil || change.Alters(before, owner) || editsValuesSource(change, owner)
}

// editsValuesSource reports whether a change edits a ConfigMap in the namespace of a release that names it.
func editsValuesSource(change *repograph.Change, owner *repograph.Owner) bool {
	type valuesFrom struct {
		ValuesFrom []struct {
			Name string `json:"name"`
		} `json:"valuesFrom"`
	}
	for _, from := range manifest.Spec[valuesFrom](owner.Object.Manifest).ValuesFrom {
		id := repograph.ConfigMap.Named(owner.ID.Cluster, owner.ID.Namespace, from.Name)
		if before, after := change.Base.Object(id), change.Head.Object(id); after != nil && (before == nil || !before.Manifest.Equal(after.Manifest)) {
			return true
		}
	}
	return false
}

// anchors finds the values that a YAML alias copies. A render sees only the copies.
type anchors struct {
	index *source.Index
	// byFile has the path of each such value, from the top of the values that hold it.
	byFile map[string][]repograph.Path
}

// explain reports whether an unused key holds an anchor that is in use, lies in one, or comes from one.
func (a anchors) explain(value repograph.UnusedValue) bool {
	files := []string{value.At.Path}
	if object := value.At.Object; object != nil && object.Owner != nil {
		files = slices.Concat(object.Owner.Inputs, []string{object.Owner.Root().Object.Manifest.Origin.Path})
	} else if object != nil {
		files = []string{object.Manifest.Origin.Path}
	}
	return slices.ContainsFunc(files, func(file string) bool { return slices.ContainsFunc(a.in(file), value.Key.Overlaps) })
}

func (a anchors) in(file string) []repograph.Path {
	paths, known := a.byFile[file]
	if !known && manifest.HasExtension(file) {
		paths = copiedValues(a.index.Content(file).Text, true)
		a.byFile[file] = paths
	}
	return paths
}

// valuesFields are the fields of owners and kustomizations that hold Helm values.
var valuesFields = []string{"values", "valuesObject", "valuesInline"}

// copiedValues returns the paths of the aliases in some YAML, and of the anchors that they name.
// With readsTexts, it also looks into the YAML that its strings hold.
func copiedValues(text []byte, readsTexts bool) []repograph.Path {
	if !bytes.Contains(text, []byte("&")) {
		return nil
	}
	var copied []repograph.Path
	anchored := map[*yaml.Node]repograph.Path{}
	var visit func(node *yaml.Node, at repograph.Path, inValues bool)
	visit = func(node *yaml.Node, at repograph.Path, inValues bool) {
		if node.Anchor != "" && inValues {
			anchored[node] = at
		}
		switch node.Kind {
		case yaml.AliasNode:
			if original, isValue := anchored[node.Alias]; isValue {
				copied = append(copied, original)
				copied = append(copied, aliasPaths(node, at, inValues)...)
			}
		case yaml.ScalarNode:
			if readsTexts {
				copied = append(copied, copiedValues([]byte(node.Value), false)...)
			}
		case yaml.SequenceNode:
			for i, item := range node.Content {
				visit(item, at.Index(i), inValues)
			}
		case yaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				visit(pair[0], at.Key(pair[0].Value), inValues)
				switch key := pair[0].Value; {
				case key == "<<":
					visit(pair[1], at, inValues)
				case !inValues && slices.Contains(valuesFields, key):
					visit(pair[1], "", true)
				default:
					visit(pair[1], at.Key(key), inValues)
				}
			}
		}
	}
	for _, document := range source.Sketch(string(text)) {
		visit(document, "", !isManifest(document))
	}
	return copied
}

// aliasPaths returns the values that an alias of a mapping brings. It may be merged with others, which are written out.
func aliasPaths(alias *yaml.Node, at repograph.Path, inValues bool) []repograph.Path {
	var paths []repograph.Path
	if inValues && alias.Alias.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(alias.Alias.Content, 2) {
			paths = append(paths, at.Key(pair[0].Value))
		}
	}
	return paths
}

// isManifest tells an object or a kustomization from a file of values.
func isManifest(document *yaml.Node) bool {
	return document.Kind == yaml.MappingNode && slices.ContainsFunc(document.Content, func(node *yaml.Node) bool {
		return node.Value == "apiVersion" || node.Value == "helmCharts"
	})
}
