package downloads

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Missing returns the uses of charts, git refs and images that fetch proved not to exist. The store may be nil.
func Missing(graph *repograph.Graph, files *tree.Tree, store *remote.Store) []repograph.MissingArtifact {
	if store == nil {
		return nil
	}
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
	}
	if store.HasMissingImages() {
		for _, use := range imagesOf(graph) {
			add(use.source, use.At.Object, func() repograph.Ref { return use.At })
		}
	}
	return missing
}

func title(source repograph.Remote) string {
	if source.Kind == repograph.RemoteGit {
		return "git ref " + source.Version + " of " + tree.WithoutCredentials(source.URL)
	}
	return remote.Describe(source)
}

// placeOfVersion finds where a version is written: in a Chart.yaml or kustomization file, the owner's source, or the owner.
func placeOfVersion(graph *repograph.Graph, files *tree.Tree, owner *repograph.Owner, version string) repograph.Ref {
	for _, name := range owner.Inputs {
		if path.Base(name) != "Chart.yaml" && !kustomize.IsFile(name) {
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
