package downloads

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// FindMissing fills in the MissingArtifacts of both revisions. The store may be nil.
func FindMissing(change *repograph.Change, base, head *tree.Tree, store *remote.Store) {
	if store == nil {
		return
	}
	deployed := missingIn(change.Base, base, store)
	change.Base.MissingArtifacts = deployed
	change.Head.MissingArtifacts = slices.DeleteFunc(missingIn(change.Head, head, store), func(proposed repograph.MissingArtifact) bool {
		return slices.ContainsFunc(deployed, func(old repograph.MissingArtifact) bool { return showsHiding(store, old.Remote, proposed.Remote) })
	})
}

// showsHiding reports whether a server denies the deployed version of a chart as it does the proposed one, to a client
// with no login. Then it likely hides the chart, and the cluster has a login that git does not show.
func showsHiding(store *remote.Store, deployed, proposed repograph.Remote) bool {
	if deployed.URL != proposed.URL || deployed.Name != proposed.Name || deployed.Version == proposed.Version {
		return false
	}
	proof := store.Absence(deployed)
	return proof != nil && proof.MayBeHidden
}

// missingIn returns the uses of charts, git refs and images that fetch proved not to exist, or to be out of their user's reach.
func missingIn(graph *repograph.Graph, files *tree.Tree, store *remote.Store) []repograph.MissingArtifact {
	var missing []repograph.MissingArtifact
	add := func(source repograph.Remote, user *repograph.Object, place func() repograph.Ref) {
		if proof := store.Absence(source); proof != nil {
			missing = append(missing, repograph.MissingArtifact{
				Remote: source, User: user, At: place(), Title: title(source), Proof: proof.Proof, Newest: proof.Newest,
			})
		}
	}
	for _, owner := range graph.Owners {
		for _, gap := range owner.Gaps {
			if gap.Remote != nil {
				add(*gap.Remote, owner.Object, func() repograph.Ref { return placeOfVersion(graph, files, owner, gap.Remote.Version) })
			}
		}
		missing = append(missing, unreachableCharts(graph, files, owner, store)...)
	}
	if store.HasMissingImages() {
		for _, use := range imagesOf(graph) {
			add(use.source, use.At.Object, func() repograph.Ref { return use.At })
		}
	}
	return missing
}

// unreachableCharts returns the charts of an owner that lie behind an oci:// link which it can't follow.
func unreachableCharts(graph *repograph.Graph, files *tree.Tree, owner *repograph.Owner, store *remote.Store) []repograph.MissingArtifact {
	if !owner.RefusesOCILinks {
		return nil
	}
	var unreachable []repograph.MissingArtifact
	for _, source := range askedBy([]*repograph.Owner{owner}) {
		if link := store.OCILink(source); link != "" {
			unreachable = append(unreachable, repograph.MissingArtifact{
				Remote: source, User: owner.Object, At: placeOfVersion(graph, files, owner, source.Version), Title: title(source), OCILink: link,
			})
		}
	}
	return unreachable
}

func title(source repograph.Remote) string {
	if source.Kind == repograph.RemoteGit {
		return "git ref " + source.TagPrefix + source.Version + " of " + tree.WithoutCredentials(source.URL)
	}
	return remote.Describe(source)
}

// placeOfVersion finds where a version is written: in a Chart.yaml or kustomization file, the owner's source, or the owner.
func placeOfVersion(graph *repograph.Graph, files *tree.Tree, owner *repograph.Owner, version string) repograph.Ref {
	for _, name := range owner.Inputs {
		if path.Base(name) != "Chart.yaml" && !source.IsKustomization(name) {
			continue
		}
		data, _ := files.ReadFile(name) // one of another repository is not searched
		for i, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
			if version != "" && strings.Contains(string(line), version) {
				return repograph.Ref{Revision: graph.Revision, Path: name, Line: i + 1, Text: version}
			}
		}
	}
	for _, reference := range owner.References {
		source := graph.Object(reference.Target)
		if reference.Role == repograph.Source && source != nil && source.ID.Kind != "HelmRepository" {
			return source.Ref("spec").Narrow(version)
		}
	}
	return owner.Ref("spec").Narrow(version)
}
