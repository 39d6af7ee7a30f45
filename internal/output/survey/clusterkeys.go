package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const lineWidth = 120

// clusterKeys are the labels and annotations that the templates read of clusters that nothing describes.
type clusterKeys struct{ labels, annotations []string }

func findClusterKeys(g *repograph.Graph) clusterKeys {
	var keys clusterKeys
	for _, owner := range g.Owners {
		if slices.ContainsFunc(owner.Gaps, asksForClusters) {
			labels, annotations := argocd.ClusterKeys(owner.Object.Manifest)
			keys.labels, keys.annotations = append(keys.labels, labels...), append(keys.annotations, annotations...)
		}
	}
	slices.Sort(keys.labels)
	slices.Sort(keys.annotations)
	return clusterKeys{slices.Compact(keys.labels), slices.Compact(keys.annotations)}
}

func asksForClusters(gap repograph.Gap) bool { return strings.HasPrefix(gap.Config, "clusters:") }

// importOffer says what an import would settle and, for those who can't run it, what the config must give instead.
func importOffer(g *repograph.Graph) string {
	var out strings.Builder
	if len(g.Imports) == 0 {
		out.WriteString("\nWith access to a cluster, `gitopsvet import` records its roots, versions and Argo CD's clusters in place of guesses.\n")
	}
	keys := findClusterKeys(g)
	if len(keys.labels)+len(keys.annotations) > 0 {
		out.WriteString("\nThe ApplicationSets read these of each cluster. Without an import, give them under `clusters:` in the config:\n")
		writeWrapped(&out, "labels", keys.labels)
		writeWrapped(&out, "annotations", keys.annotations)
	}
	return out.String()
}

func writeWrapped(out *strings.Builder, title string, words []string) {
	if len(words) == 0 {
		return
	}
	line := "  " + title + ":"
	for _, word := range words {
		if word = escape.Line(word); len(line)+len(word) >= lineWidth {
			fmt.Fprintln(out, line)
			line = "   "
		}
		line += " " + word
	}
	fmt.Fprintln(out, line)
}
