package config

import (
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
)

// policy holds the options that are written beside severity, and not under options.
type policy struct {
	Policy string   `json:"policy,omitempty"`
	Paths  []string `json:"paths,omitempty"`
}

func (d *decoder) rules(node *yaml.Node) map[string]check.Options {
	rules := map[string]check.Options{}
	d.entries(node, func(key, value *yaml.Node) {
		rule := d.oneOf(key, "rule", d.ruleNames)
		rules[rule] = d.ruleOptions(key, value)
	})
	return rules
}

func (d *decoder) ruleOptions(rule, node *yaml.Node) check.Options {
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		d.fail(node, "expected options, such as %s: {severity: %q}", rule.Value, node.Value)
	}
	var options check.Options
	var p policy
	d.mapping(node, fields{
		"severity":  d.severityInto(&options.Severity),
		"overrides": listOf(d, &options.Overrides, d.override),
		"options":   func(node *yaml.Node) { options.Custom, _ = json.Marshal(d.values(node)) }, // they came from YAML
		"policy":    func(node *yaml.Node) { p.Policy = d.oneOf(node, "policy", []string{"forbid", "require"}) },
		"paths":     listOf(d, &p.Paths, d.pathGlob),
	})
	if p.Policy != "" || p.Paths != nil {
		options.Custom, _ = json.Marshal(p) // strings always encode
	}
	switch {
	case options.Custom != nil && !slices.Contains(d.withOptions, rule.Value):
		d.fail(rule, "%s takes no options of its own: to silence it in some places, use overrides, ignore or exclude", rule.Value)
	case p.Policy == "" && p.Paths != nil:
		d.fail(rule, "paths only limits a policy: add policy: forbid or policy: require")
	}
	return options
}
