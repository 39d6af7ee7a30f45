package check

import (
	"encoding/json"
	"slices"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Options are a rule's settings.
type Options struct {
	// Severity replaces that of every finding, unless it is zero. Off turns the rule off.
	Severity lint.Severity
	// Overrides replace Severity in some places. The last one that matches counts.
	Overrides []Override
	// Custom is the JSON of the options of a rule that takes some.
	Custom json.RawMessage
}

// Override sets a rule's severity for the findings in some clusters or files.
type Override struct {
	// Cluster and Path are doublestar globs. An empty one matches everything, and Path also matches all below it.
	Cluster, Path string
	Severity      lint.Severity
}

func (o Options) isOff() bool {
	return o.Severity == lint.Off && !slices.ContainsFunc(o.Overrides, func(override Override) bool { return override.Severity != lint.Off })
}

// configured gives each diagnostic the severity that the config asks for, and drops those that it turns off.
func (c *checker) configured(rule *lint.Analyzer, diagnostics []lint.Diagnostic) []lint.Diagnostic {
	options := c.Options[rule.Name]
	for i, d := range diagnostics {
		severity := options.Severity
		for _, o := range options.Overrides {
			inCluster := o.Cluster == "" || slices.ContainsFunc(clustersOf(d), func(cluster string) bool { return matches(o.Cluster, cluster) })
			if file := c.locator.Find(d.At).Path; inCluster && (matches(o.Path, file) || matches(o.Path+"/**", file)) {
				severity = o.Severity
			}
		}
		if severity != 0 {
			// No answer to an open question would change it now.
			d.Severity, d.RestsOn, d.Hedged = severity, repograph.Assumption{}, false
			diagnostics[i] = d
		}
	}
	return slices.DeleteFunc(diagnostics, func(d lint.Diagnostic) bool { return d.Severity == lint.Off })
}
