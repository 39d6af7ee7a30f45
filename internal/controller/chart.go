package controller

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/render/helm"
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

// UnusedValueRemark words a value that an owner's chart never reads. At is where its key is written.
func UnusedValueRemark(owner *repograph.Owner, value helm.UnusedValue, at repograph.Ref) repograph.Remark {
	key := strings.Join(value.Keys, ".")
	remark := repograph.Remark{Subjects: []repograph.ID{owner.ID}, Cause: owner.Author().ID.Qualified() + " " + key}
	remark.At = at
	remark.Message = fmt.Sprintf("the value %s of %s has no effect: the chart %s %s never reads it", key, owner.ID.Title(), owner.Chart, owner.ChartVersion)
	remark.Help = "look up what this version of the chart calls the setting, or remove it"
	if value.Nearest != "" {
		remark.Help = "did you mean " + value.Nearest + "? If not, " + remark.Help
	}
	return remark
}
