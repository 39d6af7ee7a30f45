package helm

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// digestValues records, in the gap of each absent dependency, all that the chart passes down to it: the values
// under its name, the global ones, and the helpers, which may replace its own. No other edit of the chart reaches it.
func (c *chartFiles) digestValues(gaps []repograph.Gap, release Release) {
	var helpers []string
	for _, name := range slices.Sorted(maps.Keys(c.templates)) {
		if strings.HasPrefix(path.Base(name), "_") {
			helpers = append(helpers, string(c.templates[name].text))
		}
	}
	for i, gap := range gaps {
		passed := []any{release.Name, release.Namespace, helpers, c.Values["global"], release.Values["global"]}
		isAbsentDependency := false
		for _, dependency := range c.absent {
			if c.standIns[dependency.Name].Key != gap.Key {
				continue
			}
			// What a deeper dependency gets also depends on the charts in between.
			if isAbsentDependency = slices.Contains(c.Metadata.Dependencies, dependency); !isAbsentDependency {
				break
			}
			passed = append(passed, dependency.Name, c.Values[dependency.Name], release.Values[dependency.Name])
		}
		if encoded, err := json.Marshal(passed); isAbsentDependency && err == nil {
			gaps[i].ValuesDigest = tree.Digest(encoded)
		}
	}
}
