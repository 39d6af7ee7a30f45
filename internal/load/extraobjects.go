package load

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// mayMoveIntoChart reports whether an owner has a chart that was not downloaded, and its values now spell an object out.
// Many charts copy whole objects from their values, under a key such as extraObjects.
func (d *decider) mayMoveIntoChart(id repograph.ID, base, later *repograph.Owner) bool {
	if !slices.ContainsFunc(later.Gaps, func(gap repograph.Gap) bool { return gap.Remote != nil && gap.Remote.Kind != repograph.RemoteGit }) {
		return false
	}
	kind := regexp.MustCompile(`\bkind[\\"']*: *[\\"']*` + regexp.QuoteMeta(id.Kind) + `\b`)
	gainsObject := func(before, after []byte) bool {
		return bytes.Contains(after, []byte(id.Name)) && len(kind.FindAll(after, -1)) > len(kind.FindAll(before, -1))
	}
	return gainsObject(base.Object.Manifest.JSON, later.Object.Manifest.JSON) || slices.ContainsFunc(later.Inputs, func(file string) bool {
		return d.change.Touches(file) && gainsObject(valuesIn(d.baseFiles, file), valuesIn(d.headFiles, file))
	})
}

// valuesIn returns the text of a file, unless it is a manifest or a template, whose objects the render has.
func valuesIn(files *tree.Tree, name string) []byte {
	data, _ := files.ReadFile(name) // one that a revision lacks has no values
	text := manifest.Text(data)
	documents, err := manifest.Parse(text)
	if err != nil || slices.ContainsFunc(documents, func(m *repograph.Manifest) bool { return m.Name != "" }) {
		return nil
	}
	return text
}
