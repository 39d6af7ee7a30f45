package controller

import (
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// DeclaredRoot is a directory or chart that the user says something outside the repository applies.
type DeclaredRoot struct {
	Engine repograph.Engine
	Path   string
	// Name is the name of its cluster. If it is empty, the cluster is named after Path.
	Name      string
	Variables map[string]string
	// Values and ValueFiles are for a chart. The files' paths start at the chart, as in an Application.
	Values     map[string]any
	ValueFiles []string
	// Remote is set instead of Path for a chart that is not in the repository. The paths of its ValueFiles start at the top.
	Remote RemoteChart
	// Recurse also takes the plain manifests in the folders below Path, but for those that the glob Exclude matches.
	Recurse bool
	Exclude string
	// Place is the config's file and line, or empty for a flag.
	Place string
}

// RemoteChart names a chart as the source of an Application does.
type RemoteChart struct{ RepoURL, Chart, Version string }

// DeclaredCluster is a cluster that Argo CD knows although its Secret is not in git.
type DeclaredCluster struct {
	Name, Server        string
	Labels, Annotations map[string]string
}

// PluginKind is what an Argo CD plugin comes down to.
type PluginKind string

// The kinds of plugin that can be rendered.
const (
	KustomizePlugin PluginKind = "kustomize"
	HelmPlugin      PluginKind = "helm"
	DirectoryPlugin PluginKind = "directory"
)

// Engines maps each spelling of an engine, in flags and in the config, to the engine.
var Engines = map[string]repograph.Engine{"flux": repograph.Flux, "argo": repograph.ArgoCD, "argocd": repograph.ArgoCD}

// ParseRoot reads flux:PATH or argo:PATH.
func ParseRoot(text string) (DeclaredRoot, error) {
	engine, path, _ := strings.Cut(text, ":")
	root := DeclaredRoot{Engine: Engines[engine], Path: path}
	if root.Engine == "" || path == "" {
		return root, fmt.Errorf("--root %s: write flux:PATH or argo:PATH", text)
	}
	return root, nil
}
