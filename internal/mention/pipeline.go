package mention

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// pipeline is a CI file that is being scanned.
type pipeline struct {
	*shell
	yaml yamlFile
	read map[*yaml.Node]bool
}

func (s *scanner) newPipeline() pipeline {
	s.yamlComments()
	return pipeline{s.newShell(made(top)), parseYAML(s.file), map[*yaml.Node]bool{}}
}

func (p pipeline) text(node *yaml.Node) text {
	if node = resolve(node); node != nil && node.Kind == yaml.ScalarNode {
		p.read[node] = true
	}
	return expandTemplates(p.yaml.text(node))
}

// define sets a variable for each key. A list gives the values of a matrix.
func (p pipeline) define(prefix string, mapping *yaml.Node) {
	for name, node := range entries(mapping) {
		var values []value
		for _, item := range items(node) {
			if item = resolve(item); item.Kind == yaml.ScalarNode {
				values = union(values, p.evaluate(p.text(item))...)
			}
		}
		p.set(variableName(prefix+name), values)
	}
}

// actions scans a workflow or a composite action of GitHub, Gitea or Forgejo.
func (s *scanner) actions() {
	p := s.newPipeline()
	root := p.yaml.root()
	p.define("", field(root, "env"))
	for _, job := range entries(field(root, "jobs")) {
		p.subshell(func() { p.job(job) })
	}
	p.job(field(root, "runs"))
	s.otherScalars(p.yaml, p.read)
}

func (p pipeline) job(job *yaml.Node) {
	p.define("matrix.", field(job, "strategy", "matrix"))
	p.define("", field(job, "env"))
	p.uses(job)
	for _, step := range items(field(job, "steps")) {
		if !p.spend(statementCost) {
			return
		}
		if strings.Contains(stringOf(field(step, "uses")), "/checkout@") {
			p.checkout(field(step, "with"))
		}
		p.uses(step)
		setting := func(key string) *yaml.Node {
			for _, scope := range []*yaml.Node{step, field(job, "defaults", "run"), field(p.yaml.root(), "defaults", "run")} {
				if node := field(scope, key); node != nil {
					return node
				}
			}
			return nil
		}
		program, _, _ := strings.Cut(stringOf(setting("shell")), " ")
		if script := field(step, "run"); script != nil && (program == "" || shells[program]) {
			p.subshell(func() {
				p.define("", field(step, "env"))
				p.enter(p.text(setting("working-directory")), needed)
				p.run(p.text(script))
			})
		}
	}
}

// checkout allows for other files than those of this revision in the workspace.
func (p pipeline) checkout(with *yaml.Node) {
	if dir := field(with, "path"); dir != nil {
		p.usePath(p.text(dir), created)
	} else if repository := stringOf(field(with, "repository")); repository != "" && !strings.Contains(repository, "${{") {
		p.setAll(variables{"PWD": scalar(made(elsewhere)), "GITHUB_WORKSPACE": scalar(made(elsewhere))})
	}
}

func (p pipeline) uses(step *yaml.Node) {
	if action := p.text(field(step, "uses")); strings.HasPrefix(action.s, "./") {
		p.usePath(action, needed)
	}
}

// pipeline scans a file of GitLab CI, Woodpecker, Drone, CircleCI or Buildkite, where any mapping with commands is a job.
func (s *scanner) pipeline() {
	p := s.newPipeline()
	for _, root := range p.yaml.documents {
		p.define("", field(root, "variables"))
		p.define("", field(root, "matrix"))
		walk(root, func(job *yaml.Node) bool {
			var lines []text
			for _, key := range []string{"before_script", "script", "after_script", "commands", "command", "run"} {
				for _, item := range items(field(job, key)) {
					for _, line := range items(item) { // an alias may stand for a list
						if t := p.text(line); p.spend(len(t.s)+statementCost) && t.s != "" {
							lines = append(lines, t)
						}
					}
				}
			}
			if len(lines) > 0 {
				p.subshell(func() {
					p.define("", field(job, "variables"))
					p.define("", field(job, "environment"))
					p.run(join(lines, "\n"))
				})
			}
			return p.spend(0)
		})
	}
	s.otherScalars(p.yaml, p.read)
}
