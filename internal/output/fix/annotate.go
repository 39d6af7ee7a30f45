package fix

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// syncOptions is a list, so setting one option must keep the others.
const syncOptions = "argocd.argoproj.io/sync-options"

// annotate sets an annotation in the manifest whose mapping starts at a place. It reads the
// result back, and refuses one that differs in anything else.
func annotate(content source, at check.Span, annotation repograph.Annotation) (source, error) {
	documents, syntaxErr := manifest.Nodes([]byte(content))
	if syntaxErr != nil {
		return "", errNotYAML
	}
	file := &yaml.Node{Kind: yaml.SequenceNode, Content: documents}
	mapping, route := findMapping(file, at)
	if mapping == nil {
		return "", errMoved
	}
	want, err := manifest.Value(file)
	if err != nil {
		return "", err
	}
	fields, ok := follow(want, route).(manifest.Fields)
	if !ok {
		return "", errEntangled
	}
	annotations := manifest.Child(fields, "metadata", "annotations")
	value := annotation.Value
	if old, _ := annotations[annotation.Key].(string); annotation.Key == syncOptions {
		value = mergeOptions(old, value)
	}
	if annotations[annotation.Key] == value {
		return content, nil
	}
	annotations[annotation.Key] = value

	edited := editor{content, indentStep(mapping)}.set(mapping, nil, []string{"metadata", "annotations", annotation.Key}, value)
	if file.Content, syntaxErr = manifest.Nodes([]byte(edited)); syntaxErr != nil {
		return "", errEntangled
	}
	if got, err := manifest.Value(file); err != nil || !reflect.DeepEqual(got, want) {
		return "", errEntangled
	}
	return edited, nil
}

// hop is a step from a mapping or a list to one of its values.
type hop struct {
	key   string
	index int
}

func findMapping(node *yaml.Node, at check.Span) (*yaml.Node, []hop) {
	if node.Kind == yaml.MappingNode && node.Line == at.Line && node.Column == at.Column {
		return node, nil
	}
	for i, child := range node.Content {
		if found, route := findMapping(child, at); found != nil {
			step := hop{index: i}
			if node.Kind == yaml.MappingNode {
				step.key = node.Content[i-i%2].Value
			}
			return found, slices.Insert(route, 0, step)
		}
	}
	return nil, nil
}

func follow(value any, route []hop) any {
	for _, step := range route {
		if items, isList := value.([]any); isList && step.index < len(items) {
			value = items[step.index]
		} else {
			fields, _ := value.(manifest.Fields)
			value = fields[step.key]
		}
	}
	return value
}

// mergeOptions adds Name=value options to a list, in place of those of the same name.
func mergeOptions(list, added string) string {
	options := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for option := range strings.SplitSeq(added, ",") {
		option = strings.TrimSpace(option)
		name, _, _ := strings.Cut(option, "=")
		i := slices.IndexFunc(options, func(old string) bool { return strings.HasPrefix(strings.TrimSpace(old), name+"=") })
		if i < 0 {
			options = append(options, option)
		} else {
			options[i] = strings.Replace(options[i], strings.TrimSpace(options[i]), option, 1)
		}
	}
	return strings.Join(options, ",")
}
