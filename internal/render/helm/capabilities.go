package helm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/schema"
)

const defaultKubeVersion = "v1.36.0"

func capabilitiesOf(release Release) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(cmp.Or(release.KubeVersion, defaultKubeVersion))
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(schema.ServedAPIs(version.Version), release.APIVersions)
	return capabilities, nil
}

var quotedAPI = regexp.MustCompile(`"([a-z0-9-]+(?:\.[a-z0-9-]+)+/v\d\w*(?:/\w+)?)"`)

// assumeAPIs gives the cluster every API that the templates ask about, and reports whether it lacked
// one. A chart that refuses to render without an operator's CRDs is deployed where they exist.
func (e *execution) assumeAPIs(c *chartFiles) bool {
	if e.assumedAPIs || !c.mentions(".APIVersions") {
		return false
	}
	e.assumedAPIs = true
	asked := askedAPIs(c.Chart)
	e.capabilities.APIVersions = append(e.capabilities.APIVersions, asked...)
	return len(asked) > 0
}

// AskedAPIs returns the APIs of custom kinds that a chart may ask the cluster about, without rendering it.
func AskedAPIs(view *tree.View, dir string) []string {
	c, failure := load(view, dir, nil)
	if failure != nil {
		return nil // its render says why
	}
	if c.index(c.Chart); !c.mentions(".APIVersions") {
		return nil
	}
	return askedAPIs(c.Chart)
}

func askedAPIs(c *chart.Chart) []string {
	var asked []string
	for _, template := range c.Templates {
		for line := range strings.Lines(string(template.Data)) {
			if strings.Contains(line, "{{") {
				for _, found := range quotedAPI.FindAllStringSubmatch(line, -1) {
					asked = append(asked, found[1])
				}
			}
		}
	}
	for _, sub := range c.Dependencies() {
		asked = append(asked, askedAPIs(sub)...)
	}
	slices.Sort(asked)
	return slices.Compact(asked)
}
