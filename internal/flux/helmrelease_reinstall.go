package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file finds the edits for which helm-controller uninstalls a release, and installs another.

// releaseTarget is what Helm knows a release by.
type releaseTarget struct{ name, namespace, storage string }

func (s releaseSpec) target(id repograph.ID) releaseTarget {
	const longest, hashed = 53, 12
	name := id.Name
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > longest && !unknown.Has(name) {
		name = fmt.Sprintf("%s-%x", name[:longest-hashed-1], sha256.Sum256([]byte(name)))[:longest]
	}
	return releaseTarget{name, cmp.Or(s.TargetNamespace, id.Namespace), cmp.Or(s.StorageNamespace, id.Namespace)}
}

// storedAs names the Helm release of a HelmRelease with this spec.
func (s releaseSpec) storedAs(owner *repograph.Owner) repograph.ID {
	target := s.target(owner.ID)
	return repograph.HelmRelease.Named(owner.Destination.Cluster, target.storage, target.name)
}

// installedSpec returns the spec with which a base release was last installed or upgraded.
func installedSpec(owner *repograph.Owner) releaseSpec {
	return *manifest.Spec[releaseSpec](cmp.Or(owner.LastRun, owner.Object.Manifest))
}

// findReinstall reports whether a HelmRelease that is in both revisions is uninstalled on the way.
func findReinstall(base, head *repograph.Graph, before, after *repograph.Owner) (repograph.Reinstall, bool) {
	if before == nil || after == nil || sameRelease(base, head, before, after) {
		return repograph.Reinstall{}, false
	}
	was, is := installedSpec(before), releaseSpecOf(after)
	from, to := was.target(before.ID), is.target(after.ID)
	nameField := "spec.releaseName"
	if is.ReleaseName == "" && was.TargetNamespace != is.TargetNamespace {
		nameField = "spec.targetNamespace"
	}
	changeOf := func(what, from, to, field, remedy string) repograph.Reinstall {
		return repograph.Reinstall{What: what, From: from, To: to, At: after.Ref(field), Remedy: remedy, Certain: true}
	}
	changes := []repograph.Reinstall{
		changeOf("storage namespace", from.storage, to.storage, "spec.storageNamespace", "keep `storageNamespace: "+from.storage+"`"),
		changeOf("target namespace", from.namespace, to.namespace, "spec.targetNamespace", "keep the release in "+from.namespace+", or move its data first"),
		changeOf("release name", from.name, to.name, nameField, "set `releaseName: "+from.name+"`"),
	}
	if is.Upgrade.ChartNameChangeStrategy != "InPlaceUpdate" {
		old, current := was.chartName(base, before), is.chartName(head, after)
		// An address that stays the same holds the same chart, whichever side was downloaded.
		if old.guess != current.guess || old.known != "" && current.known != "" {
			changes = append(changes, repograph.Reinstall{
				What: "chart name", From: cmp.Or(old.known, old.guess), To: cmp.Or(current.known, current.guess), At: current.at,
				Remedy:  "set `upgrade.chartNameChangeStrategy: InPlaceUpdate` (helm-controller 1.6 or later)",
				Certain: old.known != "" && current.known != "",
			})
		}
	}
	for _, change := range changes {
		if change.From != change.To && change.From != "" && change.To != "" && !unknown.Has(change.From+change.To) {
			change.Certain = change.Certain && !is.Suspend
			return change, true
		}
	}
	return repograph.Reinstall{}, false
}

// sameRelease reports whether nothing that names a release or its chart has changed.
func sameRelease(base, head *repograph.Graph, before, after *repograph.Owner) bool {
	return before.Chart == after.Chart && before.Object.Manifest.Equal(after.Object.Manifest) &&
		!slices.ContainsFunc(after.References, func(reference repograph.Reference) bool {
			was, is := base.Object(reference.Target), head.Object(reference.Target)
			return reference.Role == repograph.Source && was != nil && is != nil && !was.Manifest.Equal(is.Manifest)
		})
}

// chartName is the name in Chart.yaml, which the address of an OCIRepository only hints at.
type chartName struct {
	known, guess string
	at           repograph.Ref
}

func (s releaseSpec) chartName(g *repograph.Graph, owner *repograph.Owner) chartName {
	chart := s.chart(owner.ID, func(id repograph.ID) *repograph.Manifest {
		return cmp.Or(g.Object(id), &repograph.Object{}).Manifest
	})
	name := chartName{known: owner.Chart, at: owner.Ref("spec.chart.spec.chart")}
	if s.ChartRef.Name != "" {
		name.at = owner.Ref("spec.chartRef.name")
	}
	switch source := g.Object(chart.SourceRef.from(owner.ID, sourceGroup)); {
	case chart.SourceRef.Kind == helmRepository && chart.Chart != "":
		name.guess = path.Base(chart.Chart)
		name.known = cmp.Or(name.known, name.guess)
	case chart.SourceRef.Kind == ociRepository && source != nil:
		name.guess, name.at = path.Base(manifest.Spec[chartSource](source.Manifest).URL), source.Ref("spec.url")
	}
	return name
}
