package discover

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// addHelmfiles records the Namespaces that helmfile creates before a controller runs.
func (f *finder) addHelmfiles(layout *walk.Layout) {
	for _, file := range f.Revision.Files.Files() {
		if !source.IsHelmfile(file.Path) {
			continue
		}
		if Skips(file.Path) || f.Revision.Excluded(file.Path) {
			continue
		}
		names := releaseNamespaces(f.Revision.Index().Content(file.Path))
		for _, name := range names {
			layout.Provided = append(layout.Provided, repograph.Namespace.Named("", "", name).String())
		}
		if len(names) > 0 {
			layout.Assumptions = append(layout.Assumptions, repograph.Assumption{
				Kind: repograph.AssumedObject, Subject: file.Path, Answer: repograph.Yes,
				Message: "helmfile has created the Namespaces " + strings.Join(names, ", "), Evidence: file.Path + " installs releases there",
			})
		}
	}
}

// releaseNamespaces returns the sorted namespaces that a helmfile writes out. It may be a template.
func releaseNamespaces(helmfile *source.Content) []string {
	var names []string
	for _, document := range source.Sketch(string(helmfile.Text)) {
		var written struct{ Releases []struct{ Namespace string } }
		_ = document.Decode(&written) // what has another shape installs nothing
		for _, release := range written.Releases {
			if len(validation.IsDNS1123Label(release.Namespace)) == 0 {
				names = append(names, release.Namespace)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
