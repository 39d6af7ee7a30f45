// Package reach works out which values a chart's templates can read, in any branch, without running them.
//
// Each expression stands for a set of places: values, the mappings and lists that templates make, and constants.
// The sets flow through variables, with, range, include and tpl until none of them grows. A set may hold
// too much, which only makes a value look read.
package reach

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Chart is a loaded chart, before its values have turned any dependency off.
type Chart struct {
	*chart.Chart
	// Text returns a template as it is written.
	Text func(*common.File) []byte
	// IsAbsent reports whether a dependency is only a stand-in. It may then read all that it is given.
	IsAbsent func(*chart.Chart) bool
}

// Reads is what a chart can read of some values.
type Reads struct{ values *place }

// Of follows a chart's templates. It reports false if that takes too long.
func Of(c Chart, values map[string]any) (Reads, bool) {
	f := newFlow()
	top := &place{isValue: true}
	top.fill(values)
	f.addChart(c, c.Chart, top, top)
	return Reads{top}, f.settle()
}

// addChart adds the templates of a chart and of its dependencies, and returns what is . in its own.
func (f *flow) addChart(c Chart, own *chart.Chart, values, top *place) *place {
	values.fill(own.Values)
	values.isReached = true
	// Global values are meant for many charts, so none of them counts as unread.
	f.consumed = append(f.consumed, values.child("global"))
	context, files, subcharts := &place{}, &place{}, &place{}
	f.add(context.slot("Values"), values)
	f.add(context.slot("Files"), files)
	f.add(context.slot("Subcharts"), subcharts)
	f.add(&files.others, files)
	for _, file := range own.Files {
		files.addText(string(file.Data))
	}
	if c.IsAbsent(own) {
		f.consumed = append(f.consumed, values, top.child("tags"))
	}
	for _, file := range own.Templates {
		template := f.parse(path.Join(own.ChartFullPath(), file.Name), string(c.Text(file)))
		if !strings.HasPrefix(path.Base(file.Name), "_") {
			f.start(template, context)
		}
	}
	for _, dependency := range own.Metadata.Dependencies {
		f.addSettings(dependency, values, top)
	}
	for _, sub := range own.Dependencies() {
		for _, key := range keysOf(own, sub) {
			f.add(values.child(key).slot("global"), values.slot("global").places...)
			f.add(subcharts.slot(key), f.addChart(c, sub, values.child(key), top))
		}
	}
	return context
}

// keysOf returns the keys under which a chart holds the values of a dependency.
func keysOf(parent, sub *chart.Chart) []string {
	var keys []string
	for _, dependency := range parent.Metadata.Dependencies {
		if dependency.Name == sub.Name() {
			keys = append(keys, cmp.Or(dependency.Alias, dependency.Name))
		}
	}
	if len(keys) == 0 {
		return []string{sub.Name()}
	}
	return keys
}

// addSettings records what Helm itself reads for a dependency: its condition, its tags and the values to import.
func (f *flow) addSettings(dependency *chart.Dependency, values, top *place) {
	read := func(at *place, keys ...string) {
		for _, key := range keys {
			at = at.child(key)
			at.isReached = true
		}
		f.consumed = append(f.consumed, at)
	}
	for condition := range strings.SplitSeq(dependency.Condition, ",") {
		if condition = strings.TrimSpace(condition); condition != "" {
			read(values, strings.Split(condition, ".")...)
		}
	}
	for _, tag := range dependency.Tags {
		read(top, "tags", tag)
		read(values, "tags", tag)
	}
	own := values.child(cmp.Or(dependency.Alias, dependency.Name))
	for _, imported := range dependency.ImportValues {
		switch imported := imported.(type) {
		case string:
			read(own, strings.Split("exports."+imported, ".")...)
		case map[string]any:
			child, _ := imported["child"].(string)
			read(own, strings.Split(child, ".")...)
		}
	}
}

// Unread returns the highest key on the way to a value that no template can read, or "" if the value can be read.
func (r Reads) Unread(value repograph.Path) repograph.Path {
	at, key := r.values, repograph.Path("")
	for _, step := range value.Steps() {
		if at.isConsumed {
			return ""
		}
		at, key = at.child(step.Key), key.Append(step)
		// An item counts towards the length of its list.
		if !at.isReached && !at.isConsumed && !step.IsItem {
			return key
		}
	}
	return ""
}

// Meant returns what the chart reads that an unread key seems to stand for, or "". That is a key with
// a similar name beside it, or else the one key of its value's name that is nearest to it.
func (r Reads) Meant(key, value repograph.Path) repograph.Path {
	steps := key.Steps()
	above, name := steps[:len(steps)-1], steps[len(steps)-1].Key
	parent := r.values
	for _, step := range above {
		parent = parent.child(step.Key)
	}
	if nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(parent.asked))); nearest != "" {
		return repograph.Path("").Append(above...).Key(nearest)
	}
	// The search widens from the key's parent to the top. A shorter tail leaves out the levels that are too many.
	for depth := len(above); depth >= 0; depth-- {
		for tail := value.Steps()[len(above):]; len(tail) > 0; tail = tail[1:] {
			switch found := r.readersOf(above[:depth], tail); len(found) {
			case 0:
			case 1:
				return found[0]
			default:
				return ""
			}
		}
	}
	return ""
}

// readersOf returns the paths that the chart reads, that start with some steps and end with others.
func (r Reads) readersOf(start, end []repograph.Step) []repograph.Path {
	top := r.values
	for _, step := range start {
		top = top.child(step.Key)
	}
	var found []repograph.Path
	var search func(at *place, where repograph.Path)
	search = func(at *place, where repograph.Path) {
		if at.isAskedFor(end) {
			found = append(found, where.Append(end...))
		}
		for _, key := range slices.Sorted(maps.Keys(at.children)) {
			if at.asked[key] {
				search(at.children[key], where.Key(key))
			}
		}
	}
	search(top, repograph.Path("").Append(start...))
	return found
}

// isAskedFor reports whether templates name each of some steps below a value, or name the first and take the rest whole.
func (p *place) isAskedFor(steps []repograph.Step) bool {
	if !p.asked[steps[0].Key] {
		return false
	}
	child := p.children[steps[0].Key]
	return len(steps) == 1 || child != nil && (child.isConsumed || child.isAskedFor(steps[1:]))
}
