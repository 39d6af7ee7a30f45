package load

import (
	"fmt"
	"path"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// repeatedKeys finds the keys that are written twice in some files, where a working build passes over the first.
func repeatedKeys(g *repograph.Graph, index *source.Index, isWanted func(file string) bool) []repograph.Remark {
	var remarks []repograph.Remark
	seen := map[string]bool{}
	for _, owner := range g.Owners {
		for _, file := range owner.Inputs {
			if owner.Failure != nil || seen[file] || !isWanted(file) {
				continue
			}
			seen[file] = true
			key := index.Content(file).Repeated
			if key.Line == 0 {
				continue
			}
			if role, _ := index.Role(file); role == source.Template {
				continue
			}
			remarks = append(remarks, repograph.Remark{Cause: file + " " + key.Name, Mistake: repograph.Mistake{
				At:      repograph.Ref{Revision: g.Revision, Path: file, Line: key.Line, Text: key.Name},
				Message: fmt.Sprintf("%s has the key %s twice, so the first one has no effect", path.Base(file), key.Name),
				Help:    "merge the two into one",
			}})
		}
	}
	return remarks
}
