package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type clusterGenerator struct {
	Selector selector
	Values   map[string]string
	FlatList bool
}

const (
	outsideClustersKey = "clusters "
	clustersConfig     = "clusters: [{name: NAME, server: URL, labels: {KEY: VALUE}, annotations: {KEY: VALUE}}]"
)

func isForOutsideClusters(gap repograph.Gap) bool {
	return strings.HasPrefix(gap.Key, outsideClustersKey)
}

// clusters returns a row for each cluster that git registers. Unless the config or an import lists the others,
// there is a gap, and a stand-in where git has none that matches.
func (g *generation) clusters(spec clusterGenerator, outer *row) ([]row, error) {
	isComplete := g.knowsAllClusters()
	if !isComplete {
		addGap(&g.found, repograph.Gap{
			Kind: repograph.GapOutsideGit, Reason: "its clusters generator also finds the clusters that are registered outside git",
			Key: outsideClustersKey + spec.Selector.String(), Config: clustersConfig,
		})
	}
	var rows []row
	registered := g.registered()
	for _, c := range registered {
		if key := spec.Selector.hiddenLabel(c.labels); key != "" && c.describedBy != "" {
			addGap(&g.found, repograph.Gap{
				Kind: repograph.GapOutsideGit, Key: "label " + key + " " + spec.Selector.String(),
				Reason: "it selects by the label " + key + ", whose value " + c.describedBy + " hides",
			})
		}
		if spec.Selector.matches(c.labels) {
			rows = append(rows, g.clusterRow(c, repograph.NotInferred))
		}
	}
	if spec.Selector.isEmpty() && !slices.ContainsFunc(registered, func(c cluster) bool { return c.server == localServer }) {
		rows = append(rows, g.clusterRow(localCluster, repograph.StandIn))
	}
	if len(rows) == 0 && !isComplete {
		r := g.clusterRow(spec.standIn(unknown.New("cluster")), repograph.StandIn)
		r.Cluster = "clusters(" + spec.Selector.String() + ")"
		rows = append(rows, r)
	}
	for i := range rows {
		var err error
		if rows[i], err = g.withValues(rows[i], spec.Values, outer); err != nil {
			return nil, err
		}
	}
	if !spec.FlatList {
		return rows, nil
	}
	var all []any
	for _, r := range rows {
		all = append(all, r.Params)
	}
	return []row{{Params: manifest.Fields{"clusters": all}, Assumed: repograph.StandIn}}, nil
}

// standIn returns a cluster with the labels that the selector asks for.
func (spec clusterGenerator) standIn(name string) cluster {
	c := cluster{name: name, server: unknown.New("server"), labels: map[string]string{}}
	for _, r := range spec.Selector.requirements() {
		if !r.isNegative() {
			c.labels[r.Key] = append(slices.Clip(r.Values), unknown.New(r.Key))[0]
		}
	}
	return c
}

func (g *generation) clusterRow(c cluster, assumed repograph.Inference) row {
	params := manifest.Fields{"name": c.name, "nameNormalized": normalize(c.name), "server": c.server, "project": c.project}
	if g.goTemplate {
		params["metadata"] = manifest.Fields{"labels": manifest.Fields{}, "annotations": manifest.Fields{}}
	}
	params = overlaid(params, g.nested(fieldsOf(c.labels), "metadata", "labels"))
	params = overlaid(params, g.nested(fieldsOf(c.annotations), "metadata", "annotations"))
	return row{Params: params, Assumed: assumed, DescribedBy: c.describedBy, Cluster: c.name, HasClusterMetadata: g.goTemplate}
}

// listedCluster returns the row of a cluster that an override of a merge names and git does not register.
func (g *generation) listedCluster(spec *clusterGenerator, mergeKeys []string, override row) (row, bool) {
	if spec == nil || g.knowsAllClusters() || override.Assumed != repograph.NotInferred {
		return row{}, false
	}
	text := func(key string) string {
		value, _ := override.Params[key].(string)
		if !slices.Contains(mergeKeys, key) {
			return ""
		}
		return value
	}
	name, server := cmp.Or(text("name"), text("nameNormalized")), text("server")
	known := slices.ContainsFunc(g.registered(), func(c cluster) bool { return c.server == server || normalize(c.name) == normalize(name) })
	if known || name == "" && server == "" {
		return row{}, false
	}
	c := spec.standIn(cmp.Or(name, unknown.New(strings.TrimPrefix(server, "https://"))))
	r, err := g.withValues(g.clusterRow(c, repograph.ListedCluster), spec.Values, nil)
	return r, err == nil
}
