// Package config reads .gitopsvet.yaml.
package config

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// FileName is where the config is, at the top of a repository.
const FileName = ".gitopsvet.yaml"

// Config is a repository's settings. The zero value is the default.
type Config struct {
	Roots []controller.DeclaredRoot
	// Repos are other URLs of this repository.
	Repos []string
	// Mirrors maps the start of a URL to what fetch uses instead.
	Mirrors map[string]string
	// Exclude holds doublestar globs.
	Exclude  []string
	Stateful []repograph.GroupKind
	// Versions holds MAJOR.MINOR for each controller that is not the newest.
	Versions map[repograph.Engine]string
	// KubernetesVersion is the clusters' MAJOR.MINOR, or empty.
	KubernetesVersion string
	// Plugins says how to render Argo CD plugins, by name.
	Plugins  map[string]controller.PluginKind
	Clusters []controller.DeclaredCluster
	// Provided holds globs of Kind/namespace/name for the objects that are made outside git.
	Provided []string
	// Schemas holds folders of the repository, and URL templates of catalogs.
	Schemas []string
	// DiffIgnore holds the fields whose changes a diff folds, such as metadata.labels[example.com/build].
	DiffIgnore []string
	// Checks are the house rules.
	Checks []*lint.Analyzer
	Rules  map[string]check.Options
	Ignore []check.Waiver
}

// Excluded reports whether a path, or a directory above it, is to have no roots, mentions or findings.
func (c Config) Excluded(path string) bool {
	return slices.ContainsFunc(c.Exclude, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}
