package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// offerWaiver starts the help of each diagnostic that may be meant with one waiver, ready to use, that covers them all.
func (c *checker) offerWaiver(rule *lint.Analyzer, diagnostics []lint.Diagnostic) []lint.Diagnostic {
	var ids []repograph.ID
	for _, d := range diagnostics {
		ids = append(ids, d.SayMeant...)
	}
	if len(ids) == 0 {
		return diagnostics
	}
	offer := c.howToWaive(rule.Name + " " + c.patternFor(ids) + " " + placeholder)
	for i, d := range diagnostics {
		if len(d.SayMeant) > 0 {
			diagnostics[i].Help = joinHelp(offer, d.Help)
		}
	}
	return diagnostics
}

func (c *checker) howToWaive(waiver string) string {
	const start = "if that is meant, put your reason for " + placeholder + " and "
	switch {
	case c.BaseWaiversOnly:
		return fmt.Sprintf(start+"run with `--allow '%s'`, since this run takes no waiver from the change", waiver)
	case c.BeforeMessage:
		// The variable reaches the hook, and the trailer every later check.
		const commit = `GITOPSVET_ALLOW=$allow git commit --trailer "Gitopsvet-Allow: $allow"`
		return fmt.Sprintf(start+"commit with `allow='%s'; %s` and your usual flags", waiver, commit)
	}
	return fmt.Sprintf(start+"add `Gitopsvet-Allow: %s` to the commit message", waiver)
}

// manyNames is the count from which a * stands for the names, if they are all of their kind in their namespace.
const manyNames = 4

// patternFor returns one glob that matches some objects of base, such as Kustomization/media/{books,films}.
func (c *checker) patternFor(ids []repograph.ID) string {
	names := map[string][]string{}
	for _, id := range ids {
		names[prefixOf(id)] = append(names[prefixOf(id)], literal(id.Name))
	}
	hasOthers := map[string]bool{}
	for object := range c.Change.Base.Objects() {
		if prefix := prefixOf(object.ID); names[prefix] != nil && !slices.Contains(names[prefix], literal(object.ID.Name)) {
			hasOthers[prefix] = true
		}
	}
	var patterns []string
	for _, prefix := range slices.Sorted(maps.Keys(names)) {
		own := sorted(names[prefix])
		if len(own) >= manyNames && !hasOthers[prefix] {
			own = []string{"*"}
		}
		patterns = append(patterns, prefix+anyOf(own))
	}
	return anyOf(patterns)
}

func prefixOf(id repograph.ID) string { return literal(id.Kind) + "/" + literal(id.Namespace) + "/" }

func anyOf(patterns []string) string {
	if len(patterns) == 1 {
		return patterns[0]
	}
	return "{" + strings.Join(patterns, ",") + "}"
}

var specialCharacter = regexp.MustCompile(`[^A-Za-z0-9._:/-]`)

// literal returns a glob for a name. A ? stands for each character that a glob or a shell would read as its own.
func literal(name string) string {
	return specialCharacter.ReplaceAllString(unknown.Display(name), "?")
}
