package flux

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	// standInRevision takes the place of the twelve digits of a commit or digest. The real ones would show as
	// a change in every diff.
	standInRevision = "0123456789ab"
	// standInGeneration takes the place of a HelmChart's metadata.generation.
	standInGeneration = "1"
	noDigestGate      = "DisableChartDigestTracking"
)

// versionMetadata returns what Flux puts after a plus sign in the version of a release's chart, or "".
//
// helm-controller adds the digest of an OCIRepository or ExternalArtifact that chartRef names. source-controller
// adds the revision of a chart in git under reconcileStrategy: Revision, and the generation if there are valuesFiles.
func (s releaseSpec) versionMetadata(live controller.Live, owner *repograph.Owner) string {
	if s.tracksDigest() {
		if isOff, _ := hasHelmGate(live, owner.ID.Cluster, noDigestGate); isOff {
			return ""
		}
		return standInRevision
	}
	var parts []string
	chart := s.chart(owner.ID, live.Find)
	if chart.ReconcileStrategy == "Revision" && chart.SourceRef.Kind != helmRepository {
		parts = append(parts, standInRevision)
	}
	if len(chart.ValuesFiles) > 0 {
		parts = append(parts, standInGeneration)
	}
	return strings.Join(parts, ".")
}

func (s releaseSpec) tracksDigest() bool {
	return s.ChartRef.Kind == ociRepository || s.ChartRef.Kind == "ExternalArtifact"
}

// digestAssumptions returns a weak guess if a chart prints its version with the digest, and git does not
// show whether helm-controller adds one.
func (s releaseSpec) digestAssumptions(
	live controller.Live, owner *repograph.Owner, rendered []*repograph.Manifest,
) []repograph.Assumption {
	hasDigest := func(value string) bool { return strings.Contains(value, "+"+standInRevision) }
	labelsDigest := func(m *repograph.Manifest) bool {
		return hasDigest(m.Name) || slices.ContainsFunc(slices.Collect(maps.Values(m.Labels)), hasDigest)
	}
	if !s.tracksDigest() || !slices.ContainsFunc(rendered, labelsDigest) {
		return nil
	}
	if _, isKnown := hasHelmGate(live, owner.ID.Cluster, noDigestGate); isKnown {
		return nil
	}
	return []repograph.Assumption{{
		Kind: repograph.AssumedSetting, Subject: noDigestGate,
		Message:  "helm-controller adds +DIGEST to the version of a chart that chartRef names",
		Evidence: "that is its default, and its flags are not in git",
	}}
}

// hasHelmGate reports whether a feature gate of helm-controller is on, and whether git has its flags at all.
func hasHelmGate(live controller.Live, cluster, gate string) (isOn, isKnown bool) {
	var settings [][]byte
	for _, instance := range live.OfKind(cluster, instanceKind) {
		settings = append(settings, instance.JSON)
	}
	if deployment := live.Find(deploymentKind.Named(cluster, systemName, "helm-controller")); deployment != nil {
		settings = append(settings, deployment.JSON)
	}
	// Until the chart that makes the FluxInstance is downloaded, its values tell.
	id := repograph.HelmRelease.Named(cluster, systemName, "flux-instance")
	if release := live.Find(id); release != nil {
		owner := &repograph.Owner{ID: id, Object: &repograph.Object{ID: id, Manifest: release}}
		if values, unusable := releaseSpecOf(owner).values(live, owner, inlineValues(release)); unusable == nil {
			text, _ := json.Marshal(values) // they were read from JSON and YAML
			settings = append(settings, text)
		}
	}
	if imported := live.Import(cluster); len(settings) == 0 && imported.Versions.Flux != "" {
		settings = append(settings, []byte(strings.Join(imported.FluxFeatureGates, ",")))
	}
	setsGate := func(text []byte) bool { return bytes.Contains(text, []byte(gate+"=true")) }
	return slices.ContainsFunc(settings, setsGate), len(settings) > 0
}
