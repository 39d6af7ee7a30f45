package mention

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// helmfile records the files that a helmfile reads. It finds each from its own directory.
func (s *scanner) helmfile() {
	s.yamlComments()
	y, sh := parseYAML(s.file), s.newShell(dirOf(s.file.path))
	if len(y.documents) == 0 {
		s.prose(withoutTemplates(s.file.text())) // it is YAML only once it is rendered
		return
	}
	// A handler may allow for a missing file, and a part that another helmfile includes is read from where that one lies.
	n := needed
	if strings.Contains(s.file.content, "missingFileHandler") || !hasKey(s.file.content, "releases:") && !hasKey(s.file.content, "helmfiles:") {
		n = named
	}
	use := func(nodes ...*yaml.Node) {
		for _, node := range nodes {
			if t := withoutTemplates(y.text(node)); t.s != "" {
				sh.at = t.start()
				sh.usePath(t, n)
			}
		}
	}
	useFiles := func(holder *yaml.Node) {
		for _, key := range []string{"values", "valuesTemplate", "secrets", "bases", "helmfiles"} {
			use(items(field(holder, key))...)
		}
	}
	for _, root := range y.documents {
		useFiles(root)
		for _, included := range items(field(root, "helmfiles")) {
			use(field(included, "path"))
		}
		for _, section := range []string{"environments", "templates"} {
			for _, holder := range entries(field(root, section)) {
				useFiles(holder)
			}
		}
		for _, release := range items(field(root, "releases")) {
			useFiles(release)
			if chart := field(release, "chart"); strings.HasPrefix(stringOf(chart), ".") {
				use(chart)
			}
		}
	}
}
