package config

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (d *decoder) root(node *yaml.Node) controller.DeclaredRoot {
	root := controller.DeclaredRoot{Place: fmt.Sprintf("%s:%d", d.name, node.Line)}
	d.mapping(node, fields{
		"engine": func(node *yaml.Node) {
			root.Engine = controller.Engines[d.oneOf(node, "engine", slices.Sorted(maps.Keys(controller.Engines)))]
		},
		"path":       d.textInto(&root.Path),
		"name":       d.textInto(&root.Name),
		"variables":  d.textMap(&root.Variables),
		"values":     func(node *yaml.Node) { root.Values = d.values(node) },
		"valueFiles": listOf(d, &root.ValueFiles, d.text),
	})
	if root.Engine == "" || root.Path == "" {
		d.fail(node, "a root needs an engine and a path, such as {engine: flux, path: clusters/prod}")
	}
	if root.Engine == repograph.Flux && len(root.Values)+len(root.ValueFiles) > 0 {
		d.fail(node, "values and valueFiles are for the chart of an argo root: a flux root takes variables")
	}
	var inside bool
	if root.Path, inside = tree.Join(".", root.Path); !inside {
		d.fail(node, "the root %q is outside the repository", root.Path)
	}
	return root
}

func (d *decoder) values(node *yaml.Node) manifest.Fields {
	if node = d.expect(node, yaml.MappingNode, "keys and values, such as {environment: production}"); node == nil {
		return nil
	}
	value, err := manifest.Value(node)
	if err != nil {
		d.fail(node, "%v", err)
		return nil
	}
	return value.(manifest.Fields)
}

func (d *decoder) cluster(node *yaml.Node) controller.DeclaredCluster {
	var cluster controller.DeclaredCluster
	d.mapping(node, fields{
		"name":        d.textInto(&cluster.Name),
		"server":      d.textInto(&cluster.Server),
		"labels":      d.textMap(&cluster.Labels),
		"annotations": d.textMap(&cluster.Annotations),
	})
	if cluster.Name == "" {
		d.fail(node, `a cluster needs a name, such as {name: north, server: "https://north.example.com"}`)
	}
	return cluster
}

func (d *decoder) plugins(node *yaml.Node) map[string]controller.PluginKind {
	kinds := []string{string(controller.KustomizePlugin), string(controller.HelmPlugin), string(controller.DirectoryPlugin)}
	plugins := map[string]controller.PluginKind{}
	d.entries(node, func(key, value *yaml.Node) {
		plugins[key.Value] = controller.PluginKind(d.oneOf(value, "kind of plugin", kinds))
	})
	return plugins
}
