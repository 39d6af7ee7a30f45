package locate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxMerges bounds a search through merge keys, which can form a loop.
const maxMerges = 100

// walk visits a node and all below it. It does not follow aliases.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entry finds a key of a mapping, through aliases and merge keys. It gives nils if there is none.
func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	queue := []*yaml.Node{mapping}
	for i := 0; i < len(queue) && i < maxMerges; i++ {
		node := resolve(queue[i])
		if node == nil || node.Kind != yaml.MappingNode {
			continue
		}
		for j := len(node.Content) - 2; j >= 0; j -= 2 {
			switch key, value := node.Content[j], node.Content[j+1]; {
			case resolve(key).Value == name:
				return key, value
			case key.Tag == "!!merge":
				queue = append(append(queue, value), items(value)...)
			}
		}
	}
	return nil, nil
}

// child follows a chain of keys, or gives nil.
func child(node *yaml.Node, names ...string) *yaml.Node {
	for _, name := range names {
		_, node = entry(node, name)
	}
	return node
}

// scalar returns the text under a chain of keys, or "".
func scalar(node *yaml.Node, names ...string) string {
	if node = resolve(child(node, names...)); node == nil || node.Kind != yaml.ScalarNode {
		return ""
	}
	return node.Value
}

func items(node *yaml.Node) []*yaml.Node {
	if node = resolve(node); node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// reach is how far a field could be followed in a written document.
type reach struct {
	key, value *yaml.Node
	// complete is set when the whole field is written, and agrees when its value is the rendered one.
	complete, agrees bool
}

// focus is the node to underline: a value that fits on its line, or else its key.
func (r reach) focus() *yaml.Node {
	short := r.value.Kind == yaml.AliasNode || r.value.Kind == yaml.ScalarNode && r.value.Value != "" && !strings.Contains(r.value.Value, "\n")
	if r.key == nil || short {
		return r.value
	}
	return r.key
}

// follow goes down a field in a written node and its rendered value side by side, because a patch
// may have moved the items of a list.
func follow(node *yaml.Node, field []string, rendered any) reach {
	r := reach{value: node}
	for _, step := range field {
		rendered = renderedChild(rendered, step)
		key, value := entry(r.value, step)
		if list := items(r.value); list != nil {
			value = findItem(list, step, rendered)
		}
		if value == nil {
			return r
		}
		r.key, r.value = key, value
	}
	r.complete, r.agrees = true, agrees(r.value, rendered)
	return r
}

func findItem(list []*yaml.Node, step string, rendered any) *yaml.Node {
	same := func(item *yaml.Node) bool {
		if name, ok := renderedChild(rendered, "name").(string); ok {
			return mayBecome(scalar(item, "name"), name)
		}
		return agrees(item, rendered)
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) && same(list[i]) {
		return list[i]
	}
	for _, item := range list {
		if rendered != nil && same(item) {
			return item
		}
	}
	return nil
}

func agrees(node *yaml.Node, rendered any) bool {
	node = resolve(node)
	return node.Kind != yaml.ScalarNode || rendered == nil || mayBecome(node.Value, fmt.Sprint(rendered))
}

func renderedChild(rendered any, key string) any { return repograph.Step{Key: key}.ValueIn(rendered) }

func renderedAt(rendered any, field []string) any {
	for _, step := range field {
		rendered = renderedChild(rendered, step)
	}
	return rendered
}

var placeholder = regexp.MustCompile(`\$\{[^}]*\}+|\{\{.*?\}\}|<<.*?>>|¤+`)

func hasPlaceholder(written string) bool {
	return strings.ContainsAny(written, "{<¤") && placeholder.MatchString(written)
}

// mayBecome reports whether a written text can be rendered so, with any value for its variables and template actions.
func mayBecome(written, rendered string) bool {
	if !hasPlaceholder(written) {
		return written == rendered
	}
	return unknown.MayEqual(placeholder.ReplaceAllLiteralString(written, unknown.Any), unknown.Display(rendered))
}
