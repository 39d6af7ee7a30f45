package mention

import (
	"cmp"
	"maps"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

var rootTaskfiles = []string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}

// isIncludedTaskfile recognises a Taskfile by its content, since an included one may have any name.
func isIncludedTaskfile(content string) bool {
	return hasKey(content, "tasks:") && hasKey(content, "version:")
}

// hasKey reports whether a line of some YAML starts with a key.
func hasKey(content, key string) bool {
	return strings.HasPrefix(content, key) || strings.Contains(content, "\n"+key)
}

// tasks is a Taskfile that is being scanned.
type tasks struct {
	*shell
	yaml   yamlFile
	read   map[*yaml.Node]bool
	byName map[string]*yaml.Node
}

func (s *scanner) taskfile() {
	s.yamlComments()
	// An included Taskfile runs where the one that includes it says, and sees its variables.
	t := tasks{shell: s.newShell(made(".")), yaml: parseYAML(s.file), read: map[*yaml.Node]bool{}}
	t.byName = maps.Collect(entries(field(t.yaml.root(), "tasks")))
	t.set("ROOT_DIR", scalar(made(".")))
	if !strings.HasPrefix(strings.ToLower(path.Base(s.file.path)), "taskfile.") || path.Dir(s.file.path) == "." || s.file.path[0] == '.' {
		t.set("ROOT_DIR", scalar(made(top)))
		t.set("TASKFILE_DIR", scalar(made(top)))
		for _, name := range rootTaskfiles {
			if file := s.include(name); file.content != "" && name != s.file.path {
				root := tasks{shell: t.shell, yaml: parseYAML(file), read: t.read}
				root.define(root.yaml.root())
			}
		}
	}
	t.set("TASKFILE_DIR", scalar(dirOf(s.file.path)))
	t.define(t.yaml.root())
	t.includes()
	for name := range entries(field(t.yaml.root(), "tasks")) {
		t.subshell(func() { t.task(name) })
	}
	s.otherScalars(t.yaml, t.read)
}

func (t tasks) text(node *yaml.Node) text {
	t.read[resolve(node)] = true
	return expandTemplates(t.yaml.text(node))
}

func (t tasks) define(scope *yaml.Node) {
	for _, section := range []string{"vars", "env"} {
		for name, node := range entries(field(scope, section)) {
			switch command := field(node, "sh"); {
			case command != nil:
				t.set(name, t.evaluate(concat(made("$("), t.text(command), made("\n)"))))
			case node.Kind == yaml.ScalarNode:
				t.set(name, t.evaluate(t.text(node)))
			default:
				t.set(name, scalar(made(anyText)))
			}
		}
	}
}

// includes records the Taskfiles without which no task runs.
func (t tasks) includes() {
	for _, include := range entries(field(t.yaml.root(), "includes")) {
		n := needed
		if stringOf(field(include, "optional")) == "true" {
			n = optional
		}
		file := cmp.Or(field(include, "taskfile"), include)
		t.at = t.yaml.text(file).start()
		for _, v := range t.evaluate(t.text(file)) {
			t.usePath(within(dirOf(t.file.path), v.items[0]), n)
		}
	}
}

func (t tasks) task(name string) {
	task := t.byName[name]
	if task == nil || t.active[name] || len(t.active) > maxDepth || !t.spend(parseCost) {
		return
	}
	t.active[name] = true
	defer delete(t.active, name)
	t.define(task)
	t.enter(t.text(field(task, "dir")), named)
	for _, node := range items(field(task, "generates")) {
		for _, v := range t.evaluate(t.text(node)) {
			t.usePath(v.items[0], created)
		}
	}
	t.condition = condition{isTested: true}
	t.commands(field(task, "status"))
	t.condition = condition{}
	for _, section := range []string{"preconditions", "deps", "cmd", "cmds"} {
		t.commands(field(task, section))
	}
	if task.Kind != yaml.MappingNode {
		t.commands(task)
	}
}

func (t tasks) commands(list *yaml.Node) {
	for _, command := range items(list) {
		if !t.spend(statementCost) {
			return
		}
		t.subshell(func() {
			if loop := field(command, "for"); loop != nil && loop.Kind == yaml.SequenceNode {
				t.set("ITEM", nil)
				for _, item := range loop.Content {
					t.set("ITEM", union(t.vars["ITEM"], t.evaluate(t.text(item))...))
				}
			}
			if callee := field(command, "task"); callee != nil {
				t.define(command)
				t.set("PWD", scalar(made(".")))
				t.task(callee.Value)
			}
			t.tolerant = stringOf(field(command, "ignore_error")) == "true"
			for _, script := range []*yaml.Node{command, field(command, "cmd"), field(command, "sh"), field(command, "defer")} {
				if script = resolve(script); script != nil && script.Kind == yaml.ScalarNode {
					t.run(t.text(script))
				}
			}
			t.tolerant = false
		})
	}
}
