package helm

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm/reach"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxProbes bounds the groups of keys that are tried for one release.
const maxProbes = 16

// UnusedValues returns the values that no template can read, and without which the output is the same.
// It judges those of the release and, for a chart in the repository, its defaults. Only those of its values.yaml come with a place.
func UnusedValues(view *tree.View, dir string, release Release) []memo.UnusedValue {
	c, failure := load(view, dir, release.Values)
	if failure != nil {
		return nil
	}
	written, defaultsFile := release.Values, ""
	if release.Defaults != nil {
		c.Values = release.Defaults
	} else if c.metadataPath != "" {
		defaultsFile = view.Source(path.Join(dir, "values.yaml"))
	}
	if c.metadataPath != "" {
		written = Merge(c.Values, release.Values)
	}
	reads, isKnown := c.reads(release.Values)
	if !isKnown {
		return nil
	}
	var unused []memo.UnusedValue
	var keys []repograph.Path
	for _, value := range leaves(written, "") {
		key := reads.Unread(value)
		if key == "" || isSetApart(key) {
			continue
		}
		found := memo.UnusedValue{Key: key, Value: value, Meant: reads.Meant(key, value), Chart: c.Name() + " " + c.Metadata.Version}
		if defaultsFile != "" && value.ValueIn(release.Values) == nil {
			found.File, found.Field = defaultsFile, key
		}
		unused, keys = append(unused, found), append(keys, key)
	}
	idle := c.idleAmong(slices.Compact(keys), release)
	return slices.DeleteFunc(unused, func(found memo.UnusedValue) bool { return !slices.Contains(idle, found.Key) })
}

func (c *chartFiles) reads(values Values) (reach.Reads, bool) {
	return reach.Of(reach.Chart{
		Chart:    c.Chart,
		Text:     func(file *common.File) []byte { return c.sources[file].text },
		IsAbsent: func(sub *chart.Chart) bool { return sub.Metadata.Annotations[standInMark] != "" },
	}, values)
}

// leaves returns the paths of the scalars that are not blank, in order.
func leaves(value any, at repograph.Path) []repograph.Path {
	var found []repograph.Path
	switch value := value.(type) {
	case Values:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, leaves(value[key], at.Key(key))...)
		}
	case []any:
		for i, item := range value {
			found = append(found, leaves(item, at.Index(i))...)
		}
	default:
		if value != nil && value != "" {
			found = append(found, at)
		}
	}
	return found
}

// isSetApart reports whether a key is spelt in one of the ways that say that it is not for the chart.
func isSetApart(key repograph.Path) bool {
	keys := key.Keys()
	name := keys[len(keys)-1]
	return strings.HasPrefix(name, "x-") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

// probe renders one loaded chart with other values.
type probe struct {
	chart    *chartFiles
	release  Release
	defaults Values
	output   []*repograph.Manifest
	count    int
}

// idleAmong returns the keys that make no difference to the output. It tries them all at once, so
// the number of renders does not grow with the number of keys.
func (c *chartFiles) idleAmong(keys []repograph.Path, release Release) []repograph.Path {
	if len(keys) == 0 || chartutil.ProcessDependencies(c.Chart, release.Values) != nil {
		return nil
	}
	c.index(c.Chart)
	release.SkipCRDs = true
	build := c.render(release, false)
	if build.Failure != nil || len(build.Gaps) > 0 && len(c.absent) == 0 {
		return nil
	}
	return (&probe{chart: c, release: release, defaults: c.Values, output: build.Manifests}).idle(keys)
}

// idle halves a group of keys until it has those that make no difference. Past the limit, all are taken to make one.
func (p *probe) idle(keys []repograph.Path) []repograph.Path {
	if p.count++; p.count > maxProbes {
		return nil
	}
	if !p.differs(keys, func(any) any { return nil }) && !p.differs(keys, otherValue) {
		return keys
	}
	if len(keys) == 1 {
		return nil
	}
	return slices.Concat(p.idle(keys[:len(keys)/2]), p.idle(keys[len(keys)/2:]))
}

// differs reports whether the output changes when the values at some keys do.
func (p *probe) differs(keys []repograph.Path, change func(any) any) bool {
	release := p.release
	p.chart.Values = p.defaults
	for _, key := range keys {
		release.Values = replaced(release.Values, key.Keys(), change).(Values)
		p.chart.Values = replaced(p.chart.Values, key.Keys(), change).(Values)
	}
	build := p.chart.render(release, false)
	return build.Failure != nil || !slices.EqualFunc(build.Manifests, p.output, (*repograph.Manifest).Equal)
}

// replaced returns a copy of a value in which what lies at some keys is changed. A key that changes to nil is removed.
func replaced(value any, keys []string, change func(any) any) any {
	if len(keys) == 0 {
		return change(value)
	}
	switch value := value.(type) {
	case Values:
		inner, has := value[keys[0]]
		if !has {
			return value
		}
		changed := maps.Clone(value)
		if changed[keys[0]] = replaced(inner, keys[1:], change); changed[keys[0]] == nil {
			delete(changed, keys[0])
		}
		return changed
	case []any:
		changed := slices.Clone(value)
		if i, err := strconv.Atoi(keys[0]); err == nil && i >= 0 && i < len(value) {
			changed[i] = replaced(value[i], keys[1:], change)
		}
		return changed
	}
	return value
}

// otherValue returns a copy in which each scalar has another value of the same type.
func otherValue(value any) any {
	switch value := value.(type) {
	case Values:
		changed := make(Values, len(value))
		for key, inner := range value {
			changed[key] = otherValue(inner)
		}
		return changed
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = otherValue(item)
		}
		return changed
	case string:
		return value + "x"
	case bool:
		return !value
	case float64:
		return value + 1
	case int64:
		return value + 1
	}
	return value
}
