package controller

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ServedAPIs returns those of the APIs that a chart asks about which the cluster gets from a CRD in git, or
// has in its import.
// Each is group/version or group/version/Kind.
func ServedAPIs(live Live, cluster string, asked []string) []string {
	if len(asked) == 0 || live == nil {
		return nil
	}
	var served []string
	for _, m := range live.OfKind(cluster, repograph.CRD) {
		_, group, _ := strings.Cut(m.Name, ".")
		if !slices.ContainsFunc(asked, func(api string) bool { return strings.HasPrefix(api, group+"/") }) {
			continue
		}
		for _, version := range manifest.VersionsOf(m) {
			if api := group + "/" + version.Name; version.Served {
				served = append(served, api, api+"/"+manifest.DefinitionOf(m).Kind.Kind)
			}
		}
	}
	for apiVersion, api := range live.Import(cluster).APIs {
		if slices.ContainsFunc(asked, func(other string) bool { return strings.HasPrefix(other+"/", apiVersion+"/") }) {
			served = append(served, apiVersion)
			for _, kind := range api.Kinds() {
				served = append(served, apiVersion+"/"+kind)
			}
		}
	}
	slices.Sort(served)
	return slices.Compact(served)
}

// KubernetesVersion returns the MAJOR.MINOR that the config or an import gives for a cluster, or "". Live may be nil.
func KubernetesVersion(rev *Revision, live Live, cluster string) string {
	if rev.KubernetesVersion != "" || live == nil {
		return rev.KubernetesVersion
	}
	return live.Import(cluster).Versions.Kubernetes
}

// ValuesProbe finds the Helm values of an owner that have no effect. It costs further renders.
type ValuesProbe func(*repograph.Graph, *repograph.Owner) []repograph.UnusedValue
