package memo

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

type outlineOf[Settings any] struct{ Outline Settings }

// Outline stands for a build without running it. Read must ask the view all that the build would, and
// may return its gaps. The result has no Outline if read reports false, or if the build reads downloaded content.
func Outline[Settings any](c *Cache, view *tree.View, settings Settings, read func(*tree.View) (Build, bool)) Build {
	return c.Build(view, outlineOf[Settings]{settings}, func(view *tree.View) Build {
		build, isSure := read(view)
		encoded, _ := json.Marshal(settings) // the cache has encoded them
		parts := []string{string(encoded)}
		for _, read := range view.Reads() {
			isSure = isSure && (read.Op != tree.OpRemote || read.Answer == "")
			parts = append(parts, fmt.Sprint(int(read.Op), read.Path, read.Remote.URL, read.Answer))
		}
		if !isSure {
			return Build{}
		}
		slices.Sort(parts)
		build.Outline = tree.Digest([]byte(strings.Join(parts, "\n")))
		return build
	})
}
