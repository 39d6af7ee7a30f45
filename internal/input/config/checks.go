package config

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/houserule"
	"github.com/gitopsvet/gitopsvet/lint"
)

var ruleName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// check reads a house rule, and makes its name known to the rest of the config.
func (d *decoder) check(node *yaml.Node) *lint.Analyzer {
	var check houserule.Check
	name, assertion := node, node
	d.mapping(node, fields{
		"name":     func(node *yaml.Node) { name, check.Name = node, d.text(node) },
		"assert":   func(node *yaml.Node) { assertion, check.Assert = node, d.text(node) },
		"message":  d.textInto(&check.Message),
		"help":     d.textInto(&check.Help),
		"field":    func(node *yaml.Node) { check.Field = d.fieldPath(node) },
		"severity": d.severityInto(&check.Severity),
		"match":    func(node *yaml.Node) { check.Match = d.match(node) },
	})
	switch {
	case check.Name == "" || check.Assert == "" || check.Message == "":
		d.fail(node, "a check needs a name, an assert and a message")
	case !ruleName.MatchString(check.Name):
		d.fail(name, "%q is not a rule's name: use lower-case words with hyphens", check.Name)
	case slices.Contains(d.ruleNames, check.Name):
		d.fail(name, "there is already a rule named %s", check.Name)
	case check.Severity == lint.Off:
		d.fail(node, "to turn a check off, write rules: {%s: {severity: off}}", check.Name)
	}
	if d.err != nil {
		return nil
	}
	rule, err := houserule.New(check)
	if err != nil {
		d.fail(assertion, "the check %s does not compile: %v", check.Name, err)
	}
	d.ruleNames = append(slices.Clip(d.ruleNames), check.Name)
	return rule
}

func (d *decoder) match(node *yaml.Node) (m houserule.Match) {
	action := func(node *yaml.Node) string {
		return d.oneOf(node, "action", []string{houserule.Create, houserule.Update, houserule.Delete})
	}
	d.mapping(node, fields{
		"kind": oneOrMore(d, &m.Kinds, d.glob), "cluster": oneOrMore(d, &m.Clusters, d.glob), "namespace": oneOrMore(d, &m.Namespaces, d.glob),
		"name": oneOrMore(d, &m.Names, d.glob), "path": oneOrMore(d, &m.Paths, d.pathGlob), "action": oneOrMore(d, &m.Actions, action),
	})
	return m
}

// oneOrMore reads a list, or a single value that stands for a list of one.
func oneOrMore(d *decoder, target *[]string, item func(*yaml.Node) string) func(*yaml.Node) {
	return func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode || node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
			*target = []string{item(node)}
		} else {
			listOf(d, target, item)(node)
		}
	}
}

func (d *decoder) severityInto(target *lint.Severity) func(*yaml.Node) {
	return func(node *yaml.Node) {
		if err := target.UnmarshalText([]byte(d.text(node))); err != nil {
			d.fail(node, "%v", err)
		}
	}
}

func (d *decoder) override(node *yaml.Node) (o check.Override) {
	d.mapping(node, fields{
		"cluster":  func(node *yaml.Node) { o.Cluster = d.glob(node) },
		"path":     func(node *yaml.Node) { o.Path = d.pathGlob(node) },
		"severity": d.severityInto(&o.Severity),
	})
	if o.Severity == 0 || o.Cluster+o.Path == "" {
		d.fail(node, `an override needs a severity, and a cluster or a path, such as {cluster: "clusters/prod*", severity: error}`)
	}
	return o
}
