package remote

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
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

// readsAsRange reports whether a version that is no tag's name is matched against the tags.
func readsAsRange(version string, match repograph.VersionMatch) bool {
	if match == repograph.MatchNameOrRange {
		_, notVersion := semver.NewVersion(version)
		return notVersion != nil && isConstraint(version)
	}
	return isRangeOnly(match) && isConstraint(version)
}

func isRangeOnly(match repograph.VersionMatch) bool {
	return match == repograph.MatchRange || match == repograph.MatchHelmRange
}

// isConstraint reports whether a text is a version or a range. An empty one holds every release.
func isConstraint(text string) bool {
	_, err := semver.NewConstraint(cmp.Or(text, "*"))
	return err == nil
}

// listedByHelm keeps the tags that are versions in the strict sense: three numbers, and no v.
func listedByHelm(tags []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		_, err := semver.StrictNewVersion(strings.ReplaceAll(tag, "_", "+"))
		return err != nil
	})
}

func isFullVersion(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}
