package helm

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxProbes bounds the extra renders of one release.
const maxProbes = 24

// UnusedValue is a key of a release's values that its chart never reads.
type UnusedValue struct {
	Keys []string
	// Nearest is a key with a similar name that the chart does read, if there is one.
	Nearest string
}

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	actionWord     = regexp.MustCompile(`[\w-]+|"[^"]*"`)
	fieldName      = regexp.MustCompile(`\.(\w+)`)
	// wholeUse matches an action that may take a mapping whole, and so reads keys that it does not name.
	wholeUse = regexp.MustCompile(`toYaml|toJson|toPrettyJson|toRawJson|toToml|\brange\b|[mM]erge|deepCopy|:?= `)
)

// valuesProbe tries which values of a release make a difference.
type valuesProbe struct {
	view    *tree.View
	dir     string
	release Release
	output  []*repograph.Manifest
	// named holds the words in the templates' actions, and takenWhole the fields that some action takes whole.
	named, takenWhole map[string]bool
	probes            int
}

// UnusedValues returns the values that no template names, and whose change changes no output.
// It returns none for a chart that can't be rendered in full.
func UnusedValues(view *tree.View, dir string, release Release) []UnusedValue {
	release.SkipSchema = true
	c, failure := load(view, dir, release.Values)
	if failure != nil || len(c.standIns) > 0 {
		return nil
	}
	p := &valuesProbe{view: view, dir: dir, release: release, named: map[string]bool{}, takenWhole: map[string]bool{}}
	p.readChart(c.Chart)
	p.readActions(texts(release.Values)...)
	suspects := p.suspects(release.Values, nil, c.Chart)
	if len(suspects) == 0 {
		return nil
	}
	build := Render(view, dir, release)
	if p.output = build.Manifests; build.Failure != nil || len(build.Gaps) > 0 {
		return nil
	}
	var unused []UnusedValue
	allIdle := !p.matter(suspects...)
	for _, keys := range suspects {
		if (allIdle || !p.matter(keys)) && p.hasWorkingParent(keys, c.Chart) {
			unused = append(unused, UnusedValue{keys, suggest.Nearest(keys[len(keys)-1], slices.Sorted(maps.Keys(p.named)))})
		}
	}
	return unused
}

func (p *valuesProbe) readChart(c *chart.Chart) {
	for _, file := range slices.Concat(c.Templates, c.Files) {
		p.readActions(string(file.Data))
	}
	p.readActions(texts(c.Values)...)
	for _, dependency := range c.Metadata.Dependencies {
		for _, word := range strings.FieldsFunc(dependency.Condition, func(r rune) bool { return r == '.' || r == ',' || r == ' ' }) {
			p.named[word] = true
		}
		p.named["exports"] = p.named["exports"] || len(dependency.ImportValues) > 0
	}
	for _, sub := range c.Dependencies() {
		p.readChart(sub)
	}
}

func (p *valuesProbe) readActions(texts ...string) {
	for _, text := range texts {
		for _, action := range templateAction.FindAllString(text, -1) {
			for _, word := range actionWord.FindAllString(action, -1) {
				word = strings.Trim(word, `"`)
				p.named[word] = true
				for part := range strings.SplitSeq(word, ".") {
					p.named[part] = true
				}
			}
			if wholeUse.MatchString(action) {
				for _, field := range fieldName.FindAllStringSubmatch(action, -1) {
					p.takenWhole[field[1]] = true
				}
			}
		}
	}
}

// subchart returns the chart whose values lie under a key of another's, or nil.
func subchart(c *chart.Chart, key string) *chart.Chart {
	if c == nil {
		return nil
	}
	name := key
	for _, dependency := range c.Metadata.Dependencies {
		if dependency.Alias == key {
			name = dependency.Name
		}
	}
	for _, sub := range c.Dependencies() {
		if sub.Name() == name {
			return sub
		}
	}
	return nil
}

// suspects returns the highest keys that no action names. Top is set where the values are those of a whole chart.
func (p *valuesProbe) suspects(values Values, above []string, top *chart.Chart) [][]string {
	var found [][]string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		keys, value := append(slices.Clip(above), key), values[key]
		nested, _ := value.(Values)
		switch sub := subchart(top, key); {
		case top != nil && (key == "global" || key == "tags" || key == "enabled"), isBlank(value):
		case sub != nil || p.named[key]:
			found = append(found, p.suspects(nested, keys, sub)...)
		case (top != nil || !p.takenWhole[above[len(above)-1]]) && !p.holdsAnchor(keys, value):
			found = append(found, keys)
		}
	}
	return found
}

func isBlank(value any) bool {
	return value == nil || value == "" || reflect.DeepEqual(value, Values{}) || reflect.DeepEqual(value, []any{})
}

// holdsAnchor reports whether a key seems to be there only to be copied: its content stands somewhere else too.
func (p *valuesProbe) holdsAnchor(keys []string, value any) bool {
	const shortestCopy = 6
	if name := keys[len(keys)-1]; strings.HasPrefix(name, "x-") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") {
		return true
	}
	nested, isMapping := value.(Values)
	text, _ := value.(string)
	if _, isList := value.([]any); (isMapping || isList || len(text) >= shortestCopy) && countCopies(p.release.Values, value) > 1 {
		return true
	}
	for key, inner := range nested {
		if _, isMapping := inner.(Values); isMapping && p.holdsAnchor([]string{key}, inner) {
			return true
		}
	}
	return false
}

// countCopies counts the values that equal one, or for a mapping, that have all of its entries.
func countCopies(within, wanted any) (n int) {
	mapping, isMapping := within.(Values)
	entries, wantsMapping := wanted.(Values)
	matches := reflect.DeepEqual(within, wanted) || isMapping && wantsMapping && len(entries) > 1
	for key, value := range entries {
		matches = matches && reflect.DeepEqual(mapping[key], value)
	}
	if matches {
		n++
	}
	items, _ := within.([]any)
	for _, inner := range slices.AppendSeq(slices.Clone(items), maps.Values(mapping)) {
		n += countCopies(inner, wanted)
	}
	return n
}

// hasWorkingParent reports whether a key's parent is a chart's top, or has another key that makes a difference.
// If not, the feature may only be turned off.
func (p *valuesProbe) hasWorkingParent(keys []string, c *chart.Chart) bool {
	parent := keys[:len(keys)-1]
	for _, key := range parent {
		c = subchart(c, key)
	}
	if c != nil {
		return true
	}
	var siblings [][]string
	values, _ := valueAt(p.release.Values, parent).(Values)
	for key := range values {
		if p.named[key] && key != "enabled" && key != "create" {
			siblings = append(siblings, append(slices.Clip(parent), key))
		}
	}
	return len(siblings) > 0 && p.probes < maxProbes && p.matter(siblings...)
}

// matter reports whether other values at some paths change the output. Past the limit, they are taken to.
func (p *valuesProbe) matter(paths ...[]string) bool {
	if p.probes++; p.probes > maxProbes {
		return true
	}
	release := p.release
	for _, keys := range paths {
		release.Values = withOtherValue(release.Values, keys).(Values)
	}
	build := Render(p.view, p.dir, release)
	return build.Failure != nil || !slices.EqualFunc(build.Manifests, p.output, (*repograph.Manifest).Equal)
}

// withOtherValue returns a copy in which all that lies below a path has another value of the same type.
func withOtherValue(value any, keys []string) any {
	switch value := value.(type) {
	case Values:
		changed := maps.Clone(value)
		for key, inner := range value {
			if len(keys) == 0 || keys[0] == key {
				changed[key] = withOtherValue(inner, keys[min(1, len(keys)):])
			}
		}
		return changed
	case []any:
		changed := slices.Clone(value)
		for i, item := range value {
			changed[i] = withOtherValue(item, nil)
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
