package remote

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// highest returns the highest of some versions in a range, or "". An empty range holds every release.
func highest(versions []string, wanted string) string {
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return ""
	}
	var best *semver.Version
	var bestText string
	for _, text := range versions {
		version, err := semver.NewVersion(strings.ReplaceAll(text, "_", "+"))
		if err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best, bestText = version, text
		}
	}
	return bestText
}

// newest is highest for tags. It skips a build number or a date, which would parse as a major version.
func newest(tags []string, wanted string) string {
	return highest(slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		return !strings.Contains(tag, ".")
	}), wanted)
}

// canBeRange reports whether a text is a range that may hold more than one version.
func canBeRange(text string) bool {
	_, notRange := semver.NewConstraint(text)
	return notRange == nil && !isFullVersion(text)
}

func isFullVersion(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}
