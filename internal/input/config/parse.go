package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const maxSize = 1 << 20

var (
	versionPattern = regexp.MustCompile(`^v?(\d+\.\d+)(\.\d+)?$`)
	kindPattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(\.[a-z0-9-]+)*$`)
)

// Parse reads a config. An error starts with the file's name and, where there is one, the line.
func Parse(name string, data []byte, ruleNames []string, withOptions ...string) (Config, error) {
	document, err := onlyDocument(data)
	if err != nil {
		message := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(message, "unmarshal errors: "), "line "); ok {
			return Config{}, fmt.Errorf("%s:%s", name, rest)
		}
		return Config{}, fmt.Errorf("%s: %s", name, message)
	}
	var c Config
	d := &decoder{name: name, ruleNames: ruleNames, withOptions: withOptions}
	// The other keys may name a check, wherever it is written.
	d.entries(document, func(key, value *yaml.Node) {
		if key.Value == "checks" {
			listOf(d, &c.Checks, d.check)(value)
		}
	})
	d.mapping(document, d.topFields(&c))
	if d.err != nil {
		return Config{}, d.err
	}
	return c, nil
}

// onlyDocument returns the one document that is not empty, or a null node.
func onlyDocument(data []byte) (*yaml.Node, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	found := &yaml.Node{}
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		// A plain decoding refuses repeated keys, and aliases that loop or multiply.
		var plain any
		if err := document.Decode(&plain); err != nil {
			return nil, err
		}
		if plain == nil {
			continue
		}
		if !found.IsZero() {
			return nil, fmt.Errorf("line %d: a second document: put all settings in one", document.Line)
		}
		found = document.Content[0]
	}
}

func (d *decoder) topFields(c *Config) fields {
	return fields{
		"version": func(node *yaml.Node) {
			if version := d.text(node); version != "1" {
				d.fail(node, "this gitopsvet reads version 1 of the config, not %q: upgrade it", version)
			}
		},
		"roots":    listOf(d, &c.Roots, d.root),
		"repos":    listOf(d, &c.Repos, d.text),
		"mirrors":  d.textMap(&c.Mirrors),
		"exclude":  listOf(d, &c.Exclude, d.pathGlob),
		"stateful": listOf(d, &c.Stateful, d.kind),
		"versions": func(node *yaml.Node) { d.versions(node, c) },
		"plugins":  func(node *yaml.Node) { c.Plugins = d.plugins(node) },
		"clusters": listOf(d, &c.Clusters, d.cluster),
		"provided": listOf(d, &c.Provided, d.objectGlob),
		"schemas":  listOf(d, &c.Schemas, d.schemaLocation),
		"diff":     func(node *yaml.Node) { d.mapping(node, fields{"ignore": listOf(d, &c.DiffIgnore, d.fieldPath)}) },
		"checks":   func(*yaml.Node) {},
		"rules":    func(node *yaml.Node) { c.Rules = d.rules(node) },
		"ignore":   listOf(d, &c.Ignore, d.waiver),
	}
}

func (d *decoder) glob(node *yaml.Node) string {
	glob := d.text(node)
	if glob == "" || !doublestar.ValidatePattern(glob) {
		d.fail(node, "%q is not a glob: it must not be empty, and each [ and { must be closed", glob)
	}
	return glob
}

// pathGlob reads ./archive/ and /archive as archive.
func (d *decoder) pathGlob(node *yaml.Node) string {
	return path.Clean(strings.TrimLeft(d.glob(node), "/"))
}

func (d *decoder) kind(node *yaml.Node) repograph.GroupKind {
	text := d.text(node)
	if !kindPattern.MatchString(text) {
		d.fail(node, "%q is not a type: write Kind.group, such as Kafka.kafka.strimzi.io", text)
	}
	return repograph.ParseGroupKind(text)
}

func (d *decoder) objectGlob(node *yaml.Node) string {
	glob := d.glob(node)
	if strings.Count(glob, "/") != 2 && !strings.Contains(glob, "**") {
		d.fail(node, `%q names no object: write Kind/namespace/name, such as "Secret/*/registry-login"`, glob)
	}
	return glob
}

func (d *decoder) fieldPath(node *yaml.Node) string {
	field := d.text(node)
	if field == "" || strings.Count(field, "[") != strings.Count(field, "]") {
		d.fail(node, "%q is not a field: write a path such as metadata.labels[example.com/build]", field)
	}
	return field
}

// schemaLocation reads a URL template, or a folder of the repository.
func (d *decoder) schemaLocation(node *yaml.Node) string {
	location := d.text(node)
	if !strings.Contains(location, "://") {
		return d.repositoryPath(node)
	}
	if err := schema.CheckTemplate(location); err != nil {
		d.fail(node, "%q is not a URL template: %v", location, err)
	}
	return location
}

func (d *decoder) repositoryPath(node *yaml.Node) string {
	name, inside := tree.Join(".", d.text(node))
	if !inside {
		d.fail(node, "%q is outside the repository", name)
	}
	return name
}

func (d *decoder) versions(node *yaml.Node, c *Config) {
	version := func(node *yaml.Node) string {
		match := versionPattern.FindStringSubmatch(d.text(node))
		if match == nil {
			d.fail(node, `%q is not a version: write MAJOR.MINOR, such as "2.9"`, d.text(node))
			return ""
		}
		return match[1]
	}
	c.Versions = map[repograph.Engine]string{}
	known := fields{"kubernetes": func(node *yaml.Node) { c.KubernetesVersion = version(node) }}
	for spelling, engine := range controller.Engines {
		known[spelling] = func(node *yaml.Node) { c.Versions[engine] = version(node) }
	}
	d.mapping(node, known)
}

func (d *decoder) waiver(node *yaml.Node) check.Waiver {
	var w check.Waiver
	d.mapping(node, fields{
		"rule":    func(node *yaml.Node) { w.Rule = d.oneOf(node, "rule", d.ruleNames) },
		"subject": func(node *yaml.Node) { w.Subject = d.glob(node) },
		"gap":     func(node *yaml.Node) { w.Gap = d.glob(node) },
		"cluster": func(node *yaml.Node) { w.Cluster = d.glob(node) },
		"reason":  d.textInto(&w.Reason),
	})
	switch w.Reason = strings.TrimSpace(w.Reason); {
	case w.Gap != "" && (w.Rule != "" || w.Subject != ""):
		d.fail(node, "a waiver is for a gap or for a rule, not both: write two")
	case w.Gap == "" && (w.Rule == "" || w.Subject == ""):
		d.fail(node, `a waiver needs a rule and a subject ("**" for all), or a gap`)
	case w.Reason == "":
		d.fail(node, "a waiver needs a reason: add reason: WHY THIS IS SAFE")
	}
	return w
}
