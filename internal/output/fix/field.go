package fix

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
	sourcefile "github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// syncOptions is a list, so setting one option must keep the others.
const syncOptions = "argocd.argoproj.io/sync-options"

// Document is where a mapping starts in a file. With no line, it is the file's first document.
type Document struct {
	Line, Column int
	// InTemplate is set for a chart's template, of which only the plain text can be edited.
	InTemplate bool
}

func annotate(content source, at check.Span, annotation repograph.Annotation) (source, error) {
	edit := manifest.FieldEdit{Field: repograph.AnnotationPath(annotation.Key), Value: annotation.Value}
	if annotation.Key == syncOptions {
		edit.Operation = manifest.AddOptions
	}
	edited, err := EditField([]byte(content), Document{Line: at.Line, Column: at.Column}, edit)
	return source(edited), err
}

// EditField makes an edit in one document of a file, and leaves every other byte as it is. It reads the
// result back, and refuses one that differs in anything else.
func EditField(content []byte, at Document, edit manifest.FieldEdit) ([]byte, error) {
	file, want, err := at.read(source(content))
	if err != nil {
		return nil, err
	}
	mapping, route := at.find(file)
	if mapping == nil {
		return nil, errMoved
	}
	fields, isMapping := follow(want, route).(manifest.Fields)
	text := editor{source(content), indentStep(mapping)}
	var edited source
	switch {
	case !isMapping:
		return nil, errEntangled
	case edit.Operation == manifest.Omit:
		if len(route) > 1 || !isBlockMapping(mapping) {
			return nil, errEntangled
		}
		edited, want = text.omit(mapping), slices.Delete(want, route[0].index, route[0].index+1)
	case edit.IsMade(fields):
		return content, nil
	default:
		old, isText := edit.Field.ValueIn(fields).(string)
		if isText && at.InTemplate && sourcefile.HasAction(old) || !edit.Apply(fields) {
			return nil, errEntangled
		}
		edited = text.write(mapping, edit, edit.Field.ValueIn(fields))
	}
	if _, got, err := at.read(edited); err != nil || !reflect.DeepEqual(got, want) {
		return nil, errEntangled
	}
	return []byte(edited), nil
}

// read returns the documents of a file as one list, with their positions and decoded.
func (d Document) read(content source) (*yaml.Node, []any, error) {
	file := &yaml.Node{Kind: yaml.SequenceNode}
	if d.InTemplate {
		file.Content = sourcefile.Sketch(strings.ReplaceAll(strings.TrimPrefix(string(content), byteOrderMark), "\r\n", "\n"))
	} else if documents, syntaxErr := manifest.Nodes([]byte(content)); syntaxErr == nil {
		file.Content = documents
	} else {
		return nil, nil, errNotYAML
	}
	value, err := manifest.Value(file)
	documents, _ := value.([]any)
	return file, documents, err
}

// hop is a step from a mapping or a list to one of its values.
type hop struct {
	key   string
	index int
}

// find returns the document's mapping below a node, and the way to it.
func (d Document) find(node *yaml.Node) (*yaml.Node, []hop) {
	if node.Kind == yaml.MappingNode && (d.Line == 0 || node.Line == d.Line && node.Column == d.Column) {
		return node, nil
	}
	for i, child := range node.Content {
		if found, route := d.find(child); found != nil {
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
