package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxRows bounds the Applications of one set.
const maxRows = 20_000

var errFanOut = fmt.Errorf("generates more than %d Applications", maxRows)

// row is the parameters of one Application. Rows share their parts, so nothing may change one.
type row struct {
	Params  manifest.Fields
	Assumed repograph.Inference
	// DescribedBy names the config or an import, for a cluster of theirs. It may lack some of its labels and annotations.
	DescribedBy string
	// Cluster names the destination of an assumed row.
	Cluster string
	// HasClusterMetadata is set where the parameter metadata holds a cluster's labels and annotations.
	HasClusterMetadata bool
}

// generator is one entry of a list of generators.
type generator struct {
	List *struct {
		Elements     []manifest.Fields
		ElementsYaml string
	}
	Git           *gitGenerator
	Clusters      *clusterGenerator
	Matrix, Merge *combination
	Selector      selector

	SCMProvider, PullRequest, ClusterDecisionResource, Plugin *struct{ Values map[string]string }
}

type combination struct {
	Generators []manifest.Fields
	MergeKeys  []string
}

// hasGenerator reports whether a key that names a type of generator is written, at any depth.
func hasGenerator(written any, kind string) bool {
	switch written := written.(type) {
	case []manifest.Fields:
		return slices.ContainsFunc(written, func(item manifest.Fields) bool { return hasGenerator(item, kind) })
	case []any:
		return slices.ContainsFunc(written, func(item any) bool { return hasGenerator(item, kind) })
	case manifest.Fields:
		for key, value := range written {
			if strings.EqualFold(key, kind) || hasGenerator(value, kind) {
				return true
			}
		}
	}
	return false
}

// generation is one run of a set's generators.
type generation struct {
	*renderer
	*templater
	// found collects the gaps and the inputs.
	found memo.Build
	made  int
}

// generate returns a generator's rows. Outer is the row of a matrix's first child, for its second.
func (g *generation) generate(written manifest.Fields, outer *row) ([]row, error) {
	spec := convert[generator](written)
	rows, err := g.rowsOf(spec, outer)
	if g.made += len(rows); g.made > 10*maxRows || len(rows) > maxRows {
		return nil, errFanOut
	}
	if err != nil || spec.Selector.isEmpty() {
		return rows, err
	}
	return slices.DeleteFunc(rows, func(r row) bool { return !spec.Selector.matches(flatten(r.Params)) }), nil
}

func (g *generation) rowsOf(spec generator, outer *row) ([]row, error) {
	switch {
	case spec.List != nil:
		return g.list(spec.List.Elements, spec.List.ElementsYaml)
	case spec.Git != nil:
		return g.git(*spec.Git, outer)
	case spec.Clusters != nil:
		return g.clusters(*spec.Clusters, outer)
	case spec.Matrix != nil:
		return g.matrix(spec.Matrix.Generators)
	case spec.Merge != nil:
		return g.merge(*spec.Merge)
	case spec.SCMProvider != nil:
		return g.outsideGit("scmProvider", spec.SCMProvider.Values, outer)
	case spec.PullRequest != nil:
		return g.outsideGit("pullRequest", spec.PullRequest.Values, outer)
	case spec.ClusterDecisionResource != nil:
		return g.outsideGit("clusterDecisionResource", spec.ClusterDecisionResource.Values, outer)
	case spec.Plugin != nil:
		return g.outsideGit("plugin", spec.Plugin.Values, outer)
	}
	addGap(&g.found, repograph.Gap{Kind: repograph.GapUnsupported, Reason: "one of its generators is of no known type"})
	return nil, nil
}

func (g *generation) list(elements []manifest.Fields, elementsYAML string) ([]row, error) {
	var rows []row
	for _, element := range elements {
		if !g.goTemplate {
			values, _ := element["values"].(manifest.Fields)
			delete(element, "values")
			for key, value := range values {
				element["values."+key] = value
			}
			for _, key := range slices.Sorted(maps.Keys(element)) {
				if _, isText := element[key].(string); !isText {
					return nil, fmt.Errorf("%s of a list element is not a string, which it must be without goTemplate", key)
				}
			}
		}
		rows = append(rows, row{Params: element})
	}
	var more []manifest.Fields
	if yaml.Unmarshal([]byte(elementsYAML), &more) != nil {
		if unknown.Has(elementsYAML) {
			return rows, nil // the stand-in's gap covers it
		}
		return nil, errors.New("elementsYaml is not a list of mappings")
	}
	for _, element := range more {
		rows = append(rows, row{Params: element})
	}
	return rows, nil
}

// outsideGit returns one row that stands for all those of a generator that asks a server.
func (g *generation) outsideGit(kind string, values map[string]string, outer *row) ([]row, error) {
	addGap(&g.found, repograph.Gap{Kind: repograph.GapOutsideGit, Reason: "its " + kind + " generator asks a server", Key: kind})
	standIn, err := g.withValues(row{Params: manifest.Fields{}, Assumed: repograph.StandIn, Cluster: kind}, values, outer)
	return []row{standIn}, err
}

// withValues adds a generator's values, which may use the row's other parameters, to a new row.
func (g *generation) withValues(r row, values map[string]string, outer *row) (row, error) {
	scope := r
	if outer != nil {
		scope = joined(r, *outer)
	}
	filled := manifest.Fields{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value, err := g.fill(values[key], scope)
		if errors.Is(err, errNoDictionary) || err != nil && scope.Assumed == repograph.NotInferred && scope.DescribedBy == "" {
			return r, err
		} else if err != nil {
			value = unknown.New(key)
		}
		filled[key] = value
	}
	r.Params = overlaid(r.Params, g.nested(filled, "values"))
	return r, nil
}

// nested places parameters under some keys: as mappings for Go templates, else as dotted names.
func (g *generation) nested(params manifest.Fields, keys ...string) manifest.Fields {
	if len(params) == 0 {
		return nil
	}
	for _, key := range slices.Backward(keys) {
		params = manifest.Fields{key: params}
	}
	if g.goTemplate {
		return params
	}
	return fieldsOf(flatten(params))
}

func joined(under, over row) row {
	return row{
		Params: overlaid(under.Params, over.Params), Assumed: cmp.Or(over.Assumed, under.Assumed),
		DescribedBy: cmp.Or(over.DescribedBy, under.DescribedBy), Cluster: cmp.Or(over.Cluster, under.Cluster),
		HasClusterMetadata: over.HasClusterMetadata || under.HasClusterMetadata,
	}
}

func (g *generation) matrix(children []manifest.Fields) ([]row, error) {
	if len(children) != 2 {
		return nil, fmt.Errorf("a matrix takes two generators, not %d", len(children))
	}
	firsts, err := g.generate(children[0], nil)
	if err != nil {
		return nil, err
	}
	written, _ := json.Marshal(children[1]) // it came from JSON
	varies := strings.Contains(string(written), "{{")
	var rows, seconds []row
	for i, first := range firsts {
		if i == 0 || varies {
			if seconds, err = g.second(children[1], first); err != nil {
				return nil, err
			}
		}
		if len(rows)+len(seconds) > maxRows {
			return nil, errFanOut
		}
		for _, second := range seconds {
			if key := clash(first, second); key != "" && !g.goTemplate {
				return nil, fmt.Errorf("the two generators of its matrix give %s different values", key)
			}
			rows = append(rows, joined(second, first))
		}
	}
	return rows, nil
}

// second runs the second child of a matrix for one row of the first. Its values are filled in
// later, since they may use its own parameters.
func (g *generation) second(child manifest.Fields, first row) ([]row, error) {
	filled := manifest.Fields{}
	for _, kind := range slices.Sorted(maps.Keys(child)) {
		settings, _ := child[kind].(manifest.Fields)
		early := maps.Clone(settings)
		delete(early, "values")
		delete(early, "template")
		done, err := g.fillAll(early, first)
		if err != nil && (first.Assumed != repograph.NotInferred || first.DescribedBy != "") {
			addGap(&g.found, repograph.Gap{Kind: repograph.GapOutsideGit, Reason: "its matrix depends on values that are not in git"})
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		filled[kind] = overlaid(done.(manifest.Fields), manifest.Fields{"values": settings["values"]})
	}
	return g.generate(filled, &first)
}

func clash(a, b row) string {
	clashing := ""
	for key, value := range a.Params {
		if other, both := b.Params[key]; both && fmt.Sprint(other) != fmt.Sprint(value) && (clashing == "" || key < clashing) {
			clashing = key
		}
	}
	if a.Assumed != repograph.NotInferred || b.Assumed != repograph.NotInferred {
		return ""
	}
	return clashing
}

func (g *generation) merge(c combination) ([]row, error) {
	if len(c.Generators) < 2 || len(c.MergeKeys) == 0 {
		return nil, errors.New("a merge takes mergeKeys and at least two generators")
	}
	rows, err := g.generate(c.Generators[0], nil)
	if err != nil {
		return nil, err
	}
	index, err := c.index(rows)
	if err != nil {
		return nil, err
	}
	clusters := convert[generator](c.Generators[0]).Clusters
	for _, child := range c.Generators[1:] {
		overrides, err := g.generate(child, nil)
		if err != nil {
			return nil, err
		}
		if _, err := c.index(overrides); err != nil {
			return nil, err
		}
		for _, override := range overrides {
			key := c.keyOf(override)
			if _, matched := index[key]; !matched {
				base, known := g.listedCluster(clusters, c.MergeKeys, override)
				if !known {
					continue
				}
				index[key], rows = len(rows), append(rows, base)
			}
			base := &rows[index[key]]
			base.Params = overlaid(base.Params, override.Params)
			base.HasClusterMetadata = base.HasClusterMetadata || override.HasClusterMetadata
		}
	}
	return rows, nil
}

func (c combination) keyOf(r row) string {
	values := make([]any, len(c.MergeKeys))
	for i, key := range c.MergeKeys {
		values[i] = r.Params[key]
	}
	key, _ := json.Marshal(values) // it came from JSON
	return string(key)
}

func (c combination) index(rows []row) (map[string]int, error) {
	index := map[string]int{}
	for i, r := range rows {
		key := c.keyOf(r)
		if _, twice := index[key]; twice && r.Assumed == repograph.NotInferred {
			return nil, fmt.Errorf("one generator of its merge gives the key %s twice", key)
		}
		index[key] = i
	}
	return index, nil
}
