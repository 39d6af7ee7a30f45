package helm

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// RemoteChart returns the download for a chart that Helm itself finds in a repository or a registry.
func RemoteChart(url, name, version string) repograph.Remote {
	remote := repograph.Remote{Kind: repograph.RemoteChart, URL: url, Name: name, Version: version}
	_, notVersion := semver.NewVersion(version)
	_, notRange := semver.NewConstraint(cmp.Or(version, "*"))
	if strings.HasPrefix(url, "oci://") && notVersion != nil && notRange == nil {
		remote.Match = repograph.MatchHelmRange
	}
	return remote
}

// addVersionMetadata replaces what follows the plus sign in the chart's version.
func (c *chartFiles) addVersionMetadata(metadata string) {
	version, err := semver.NewVersion(c.Metadata.Version)
	if metadata == "" || err != nil {
		return
	}
	if marked, err := version.SetMetadata(metadata); err == nil {
		c.Metadata.Version = marked.String()
	}
}
