package flux

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// sourceLogin is the fields with which a source logs in to its server.
type sourceLogin struct {
	SecretRef          *struct{} `json:"secretRef"`
	ServiceAccountName string    `json:"serviceAccountName"`
	Provider           string    `json:"provider"`
}

func (l sourceLogin) isSet() bool {
	return l.SecretRef != nil || l.ServiceAccountName != "" || l.Provider != "" && l.Provider != "generic"
}

// repositoryChart returns the download for a chart of a HelmRepository.
func repositoryChart(url, name, version string) repograph.Remote {
	remote := helm.RemoteChart(url, name, version)
	// In a registry, Helm takes 1.2 for a tag. source-controller takes only a version of three numbers for one.
	_, notVersion := semver.NewVersion(version)
	if strings.HasPrefix(url, "oci://") && notVersion == nil && strings.Count(version, ".") < 2 {
		remote.Match = repograph.MatchHelmRange
	}
	return remote
}
