package locate

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var secretSign = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b|secretGenerator|stringData`)

// secretAt reports whether a line belongs to a Secret, to a patch of one, or to a secretGenerator.
func (f *file) secretAt(line int) bool {
	if f.secret == nil {
		f.secret = map[int]bool{}
		if strings.Contains(f.text, "Secret") || secretSign.MatchString(f.text) {
			f.markSecrets()
		}
	}
	return f.secret[line]
}

func (f *file) markSecrets() {
	for _, root := range f.nodes() {
		if scalar(root, "kind") == "Secret" {
			f.markDocument(root.Line)
		}
		walk(root, func(node *yaml.Node) {
			if isSecret(node) {
				f.markNode(node)
			} else if generators := child(node, "secretGenerator"); generators != nil {
				f.markNode(generators)
			}
		})
	}
	if !f.broken {
		return
	}
	for i, line := range f.lines() {
		if !f.secret[i+1] && secretSign.MatchString(line) {
			f.markDocument(i + 1)
		}
	}
}

// isSecret tells a Secret, a patch of one and a string that holds one from a reference to one.
func isSecret(node *yaml.Node) bool {
	if node.Kind == yaml.ScalarNode {
		return strings.Contains(node.Value, "\n") && secretSign.MatchString(node.Value) && secretData.MatchString(node.Value)
	}
	holds := func(key string) bool { return child(node, key) != nil }
	return holds("stringData") || scalar(node, "kind") == "Secret" && (holds("data") || holds("metadata")) ||
		holds("patch") && scalar(node, "target", "kind") == "Secret"
}

var secretData = regexp.MustCompile(`\b(data|stringData|literals)\b`)

// markNode marks a node's lines, and those of the anchors that it takes values from.
func (f *file) markNode(node *yaml.Node) {
	seen := map[*yaml.Node]bool{node: true}
	for queue := []*yaml.Node{node}; len(queue) > 0; queue = queue[1:] {
		for line, last := queue[0].Line, f.lastLine(queue[0]); line <= last; line++ {
			f.secret[line] = true
		}
		walk(queue[0], func(n *yaml.Node) {
			if n.Alias != nil && !seen[n.Alias] {
				seen[n.Alias], queue = true, append(queue, n.Alias)
			}
		})
	}
}

// markDocument marks everything between the separators around a line.
func (f *file) markDocument(line int) {
	for up := line; up >= 1; up-- {
		if f.secret[up] = true; source.IsSeparator(f.line(up)) {
			break
		}
	}
	for down := line + 1; down <= len(f.lines()) && !source.IsSeparator(f.line(down)); down++ {
		f.secret[down] = true
	}
}

// feedsSecret reports whether a whole file goes into a Secret, through a generator or a patch.
func (r *revision) feedsSecret(name string) bool {
	if base := path.Base(name); strings.HasSuffix(base, ".env") || strings.HasPrefix(base, ".env") {
		return true
	}
	if r.readers == nil {
		r.readers = map[string][]*repograph.Owner{}
		for _, owner := range r.graph.Owners {
			for _, input := range owner.Inputs {
				r.readers[input] = append(r.readers[input], owner)
			}
		}
	}
	if slices.ContainsFunc(r.readers[name], func(owner *repograph.Owner) bool { return r.secretInputsOf(owner)[name] }) {
		return true
	}
	// No owner may read the file, as when its build fails first.
	return slices.ContainsFunc([]string{path.Dir(name), path.Dir(path.Dir(name))}, func(dir string) bool {
		return slices.Contains(secretInputs(r.file(path.Join(dir, "kustomization.yaml"))), name)
	})
}

func (r *revision) secretInputsOf(owner *repograph.Owner) map[string]bool {
	if r.secrets[owner] == nil {
		r.secrets[owner] = map[string]bool{}
		for _, input := range owner.Inputs {
			if source.IsKustomization(input) {
				for _, name := range secretInputs(r.file(input)) {
					r.secrets[owner][name] = true
				}
			}
		}
	}
	return r.secrets[owner]
}

// secretInputs returns the files that a kustomization file puts into Secrets.
func secretInputs(f *file) []string {
	if !strings.Contains(f.text, "ecret") || len(f.nodes()) == 0 {
		return nil
	}
	var names []string
	for _, generator := range items(child(f.nodes()[0], "secretGenerator")) {
		names = append(names, generatorFiles(f, generator)...)
	}
	for _, item := range patchEntries(f.nodes()[0]) {
		if scalar(item, "target", "kind") == "Secret" {
			names = append(names, path.Join(path.Dir(f.path), scalar(item, "path")))
		}
	}
	return names
}
