package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/plugin"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// imported returns the import of the cluster in which the owner's Argo CD runs. Without one, it is empty.
func (r *renderer) imported() *repograph.Import {
	if r.live == nil {
		return &repograph.Import{}
	}
	return r.live.Import(r.owner.ID.Cluster)
}

// withImportedPlugins adds the plugins that only the import defines.
func (r *renderer) withImportedPlugins(defined []plugin.Definition) []plugin.Definition {
	imported, fromGit := r.imported(), defined
	for _, p := range imported.Argo.Plugins {
		if !slices.ContainsFunc(fromGit, func(d plugin.Definition) bool { return d.Name == p.Name }) {
			defined = append(defined, plugin.Definition{
				Name: p.Name, Version: p.Version, File: imported.File,
				Init: p.Init, Generate: p.Generate, Discover: p.Discover, DiscoverScript: p.DiscoverScript,
			})
		}
	}
	return defined
}

// withImportedClusters adds the clusters that only an import has.
func withImportedClusters(clusters []cluster, imported *repograph.Import) []cluster {
	fromGit := clusters
	for _, c := range imported.Argo.Clusters {
		if slices.ContainsFunc(fromGit, func(other cluster) bool { return other.name == c.Name || other.server == c.Server }) {
			continue
		}
		labels := map[string]string{secretTypeLabel: "cluster"}
		maps.Copy(labels, c.Labels)
		clusters = append(clusters, cluster{
			name: c.Name, server: c.Server, project: c.Project, labels: labels, annotations: c.Annotations, describedBy: imported.Title(),
		})
	}
	return clusters
}

// knowsAllClusters reports whether the config or an import lists the clusters that are registered outside git.
func (r *renderer) knowsAllClusters() bool {
	imported := r.imported()
	return len(r.rev.Clusters) > 0 || len(imported.Argo.Clusters) > 0 || imported.Covers(repograph.Secret.Named("", r.owner.ID.Namespace, ""))
}

// hiddenLabel returns a label that a selector asks about and whose value an import has hidden, or "".
func (s selector) hiddenLabel(labels map[string]string) string {
	for _, r := range s.requirements() {
		if len(r.Values) > 0 && unknown.Has(labels[r.Key]) {
			return r.Key
		}
	}
	return ""
}

// lackedLabels returns an open question for each label that a change makes a set select by, and that an imported cluster
// lacks. The cluster may have got the label since, and would then keep its Applications.
func (r *renderer) lackedLabels(spec *setSpec) []repograph.Assumption {
	imported := r.imported()
	if len(imported.Argo.Clusters) == 0 {
		return nil
	}
	lacked := slices.DeleteFunc(selectedLabels(spec.Generators), func(key string) bool {
		return !slices.ContainsFunc(imported.Argo.Clusters, func(c repograph.ArgoCluster) bool {
			_, has := c.Labels[key]
			return !has && key != secretTypeLabel
		})
	})
	if len(lacked) == 0 {
		return nil
	}
	_, deployed := r.live.Deployed()
	if deployed == nil || deployed.Find(r.owner.ID) == nil {
		return nil
	}
	before := selectedLabels(setOf(deployed.Find(r.owner.ID)).Generators)
	var questions []repograph.Assumption
	for _, key := range lacked {
		if !slices.Contains(before, key) {
			questions = append(questions, imported.StillHolds("the label "+key+" of each cluster"))
		}
	}
	return questions
}

// selectors returns those of the clusters generators, at any depth.
func selectors(generators []manifest.Fields) []selector {
	var all []selector
	for _, written := range generators {
		switch g := convert[generator](written); {
		case g.Clusters != nil:
			all = append(all, g.Clusters.Selector)
		case cmp.Or(g.Matrix, g.Merge) != nil:
			all = append(all, selectors(cmp.Or(g.Matrix, g.Merge).Generators)...)
		}
	}
	return all
}

// selectedLabels returns the sorted labels that some clusters generator asks a cluster to have.
func selectedLabels(generators []manifest.Fields) []string {
	var keys []string
	for _, s := range selectors(generators) {
		for _, r := range s.requirements() {
			if !r.isNegative() {
				keys = append(keys, r.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

var (
	// dottedKey matches .metadata.labels.KEY in a Go template, and plainKey {{metadata.labels.KEY}}, whose key may hold dots.
	dottedKey  = regexp.MustCompile(`\.metadata\.(labels|annotations)\.(\w+)`)
	plainKey   = regexp.MustCompile(`\{\{\s*metadata\.(labels|annotations)\.([\w./-]+)\s*\}\}`)
	indexedKey = regexp.MustCompile(`\.metadata\.(labels|annotations)\s+\\?"([\w./-]+)\\?"`)
)

// ClusterKeys returns the sorted labels and annotations of a cluster that an ApplicationSet selects by or reads.
func ClusterKeys(set *repograph.Manifest) (labels, annotations []string) {
	if len(selectors(setOf(set).Generators)) == 0 {
		return nil, nil
	}
	labels = slices.DeleteFunc(selectedLabels(setOf(set).Generators), func(key string) bool { return key == secretTypeLabel })
	for _, parameter := range clusterParameters(set.JSON) {
		if key, isLabel := strings.CutPrefix(parameter, "metadata.labels."); isLabel {
			labels = append(labels, key)
		} else {
			annotations = append(annotations, strings.TrimPrefix(parameter, "metadata.annotations."))
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels), annotations
}

// clusterParameters returns the sorted labels and annotations that the templates in a document read, as metadata.labels.KEY.
func clusterParameters(document []byte) []string {
	var parameters []string
	for _, pattern := range []*regexp.Regexp{dottedKey, plainKey, indexedKey} {
		for _, found := range pattern.FindAllSubmatch(document, -1) {
			parameters = append(parameters, fmt.Sprintf("metadata.%s.%s", found[1], found[2]))
		}
	}
	slices.Sort(parameters)
	return slices.Compact(parameters)
}

const theConfig = "the config"

// partialClusterGap is for a cluster of the config or an import whose Application can't be made in full.
func (e expansion) partialClusterGap(r row) repograph.Gap {
	spec, _ := json.Marshal(e.Spec) // it came from JSON
	given := flatten(r.Params)
	lacked := slices.DeleteFunc(clusterParameters(spec), func(parameter string) bool {
		_, isGiven := given[parameter]
		return isGiven
	})
	gap := repograph.Gap{
		Kind: repograph.GapOutsideGit, Key: "cluster " + r.Cluster,
		Reason: fmt.Sprintf("its template reads %s, which %s does not give for the cluster %s",
			cmp.Or(strings.Join(lacked, ", "), "a label or annotation"), r.DescribedBy, r.Cluster),
	}
	if r.DescribedBy != theConfig {
		gap.NotImported = lacked
	}
	return gap
}

// importedUses returns the sources that the roots of the imports name.
func importedUses(rev *controller.Revision) []controller.SourceUse {
	var uses []controller.SourceUse
	for _, imported := range rev.Imports {
		for _, root := range imported.Roots {
			for _, use := range sourceUses(root) {
				use.File = imported.File
				uses = append(uses, use)
			}
		}
	}
	return uses
}
