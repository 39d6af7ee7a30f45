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
		"repoURL":    d.textInto(&root.Remote.RepoURL),
		"chart":      d.textInto(&root.Remote.Chart),
		"version":    d.textInto(&root.Remote.Version),
		"recurse":    func(node *yaml.Node) { root.Recurse = d.oneOf(node, "value", []string{"false", "true"}) == "true" },
		"exclude":    d.textInto(&root.Exclude),
	})
	if root.Remote != (controller.RemoteChart{}) {
		d.checkRemoteRoot(node, root)
		return root
	}
	if root.Exclude != "" && !root.Recurse || root.Recurse && root.Engine == repograph.Flux {
		d.fail(node, "recurse, and exclude with it, are for the plain manifests of an argo root: Flux always recurses")
	}
	if root.Recurse && len(root.Values)+len(root.ValueFiles) > 0 {
		d.fail(node, "a root is a chart with values or a directory that recurses, not both")
	}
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

func (d *decoder) checkRemoteRoot(node *yaml.Node, root controller.DeclaredRoot) {
	switch remote := root.Remote; {
	case root.Engine != repograph.ArgoCD || remote.RepoURL == "" || remote.Chart == "" || remote.Version == "":
		d.fail(node, "a remote chart is written {engine: argo, repoURL: URL, chart: NAME, version: VERSION}")
	case root.Path != "" || root.Recurse || root.Exclude != "":
		d.fail(node, "a root is a path or a remote chart, not both")
	}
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
