package argocd

import (
	"path"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// namedPaths returns the directories and values files that the sources of an Application name, for one that
// can't be rendered. They may hold unknown values. The manifest may be nil.
func namedPaths(app *repograph.Manifest) []string {
	if app == nil {
		return nil
	}
	var paths []string
	for _, s := range appOf(app).sources() {
		if s.Path != "" {
			paths = append(paths, path.Clean(s.Path))
		}
		for _, file := range s.Helm.ValueFiles {
			file = strings.ReplaceAll(file, "*", unknown.Any)
			switch ref, rest, _ := strings.Cut(file, "/"); {
			case ref == "" || ref[0] == '$':
				paths = append(paths, path.Clean(rest))
			case !s.isChart():
				paths = append(paths, path.Join(s.Path, file))
			}
		}
	}
	return paths
}
