package lint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// Options are a rule's settings.
type Options struct {
	// Severity replaces that of every finding, unless it is zero. Off turns the rule off.
	Severity Severity
	// Overrides replace Severity in some places. The last one that matches counts.
	Overrides []Override
	Policy    string
	// Paths are doublestar globs that limit Policy.
	Paths []string
	// Custom is the JSON of the key options, for a rule that TakesOptions. See Pass.DecodeOptions.
	Custom json.RawMessage
}

// Override sets a rule's severity for the findings in some clusters or files.
type Override struct {
	// Cluster and Path are doublestar globs. An empty one matches everything, and Path also matches all below it.
	Cluster, Path string
	Severity      Severity
}

// DecodeOptions fills a struct from the rule's options in the config, by its json tags. What is not set keeps
// its value. For an unknown key or a wrong type it calls Fail, and reports false.
func (p *Pass) DecodeOptions(into any) bool {
	if p.Options.Custom == nil {
		return true
	}
	decoder := json.NewDecoder(bytes.NewReader(p.Options.Custom))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err != nil {
		p.Fail(fmt.Errorf("its options in the config: %w", err))
	}
	return err == nil
}

func (o Options) isOff() bool {
	return o.Severity == Off && !slices.ContainsFunc(o.Overrides, func(override Override) bool { return override.Severity != Off })
}

// configured gives each diagnostic the severity that the config asks for, and drops those that it turns off.
func (c *checker) configured(rule *Analyzer, diagnostics []Diagnostic) []Diagnostic {
	options := c.Options[rule.Name]
	for i, d := range diagnostics {
		severity := cmp.Or(options.Severity, d.Severity)
		for _, o := range options.Overrides {
			inCluster := o.Cluster == "" || slices.ContainsFunc(d.clusters(), func(cluster string) bool { return matches(o.Cluster, cluster) })
			if file := c.locator.Find(d.At).Path; inCluster && (matches(o.Path, file) || matches(o.Path+"/**", file)) {
				severity = o.Severity
			}
		}
		diagnostics[i].Severity = severity
	}
	return slices.DeleteFunc(diagnostics, func(d Diagnostic) bool { return d.Severity == Off })
}
