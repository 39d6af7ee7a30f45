package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	helmfileName = regexp.MustCompile(`(^|/)helmfile(\.d/[^/]+|[^/]*)\.ya?ml(\.gotmpl)?$`)
	// A helmfile may be a template, so it is not parsed.
	releaseNamespace = regexp.MustCompile(`(?m)^[ -]+namespace: *["']?([a-z0-9-]+)["']? *(#.*)?\r?$`)
)

// bootstrapped is what helmfile creates before a controller runs.
type bootstrapped struct {
	// namespaces are in the form of the config's provided.
	namespaces  []string
	assumptions []repograph.Assumption
}

func findBootstrapped(rev *controller.Revision) bootstrapped {
	return controller.Once(rev, bootstrappedKey{}, func() (found bootstrapped) {
		for _, file := range rev.Files.Files() {
			if !strings.Contains(file.Path, "helmfile") || !helmfileName.MatchString(file.Path) || discover.Skips(file.Path) || rev.Excluded(file.Path) {
				continue
			}
			data, _ := rev.Files.ReadFile(file.Path) // one that can't be read vouches for nothing
			var names []string
			for _, match := range releaseNamespace.FindAllSubmatch(manifest.Text(data), -1) {
				names = append(names, string(match[1]))
				found.namespaces = append(found.namespaces, repograph.Namespace.Named("", "", string(match[1])).String())
			}
			if slices.Sort(names); len(names) > 0 {
				found.assumptions = append(found.assumptions, repograph.Assumption{
					Kind: repograph.AssumedObject, Subject: file.Path, Evidence: file.Path + " installs releases there",
					Message: "helmfile has created the Namespaces " + strings.Join(slices.Compact(names), ", "),
				})
			}
		}
		return found
	})
}

type bootstrappedKey struct{}
