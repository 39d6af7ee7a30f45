package argocd

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func releaseOptions(dir string, values helm.Values, valueFiles ...string) helmOptions {
	options := helmOptions{ReleaseName: cmp.Or(normalize(path.Base(dir)), "root"), ValueFiles: valueFiles}
	if len(values) > 0 {
		options.ValuesObject, _ = json.Marshal(values) // they came from YAML
	}
	return options
}

// installChart returns the owners that a chart makes when something outside git installs it.
func installChart(rev *controller.Revision, file, dir string, valueFiles []string) (_ []controller.Root, inputs []string) {
	whole := appliedByHand(file, dir, source{Helm: releaseOptions(dir, nil, valueFiles...)})
	roots, build := renderByHand(rev, whole)
	if build.Failure != nil {
		whole.Manifest = assume(whole.Manifest, unknownValues)
		return []controller.Root{whole}, nil
	}
	// A chart for general use makes Applications of made-up paths with its default values.
	if !slices.ContainsFunc(roots, func(root controller.Root) bool { return readsRepository(rev, root.Manifest) }) {
		return nil, nil
	}
	if blanks := blankValues(rev, dir); len(valueFiles) == 0 && len(blanks) > 0 {
		filled, build := renderByHand(rev, appliedByHand(file, dir, source{Helm: releaseOptions(dir, blanks)}))
		for i, root := range roots {
			isSame := func(other controller.Root) bool { return other.Manifest.Equal(root.Manifest) }
			if build.Failure == nil && !slices.ContainsFunc(filled, isSame) {
				roots[i].Manifest = assume(root.Manifest, unknownValues)
			}
		}
	}
	return roots, build.Inputs
}

func readsRepository(rev *controller.Revision, m *repograph.Manifest) bool {
	uses := sourceUses(m)
	return slices.ContainsFunc(uses, func(use controller.SourceUse) bool {
		location := rev.Sources.Locate(use, func() []controller.SourceUse { return slices.Clone(uses) })
		return location.Revision != nil || use.Dir != "." && rev.Files.Exists(use.Dir)
	})
}

// blankValues returns a text for each value that a chart leaves blank, which its installer may set.
func blankValues(rev *controller.Revision, dir string) helm.Values {
	data, _ := rev.Files.ReadFile(path.Join(dir, "values.yaml")) // a chart needs none
	values, _ := helm.ParseValues(data)                          // it has rendered
	return fillBlanks(values)
}

func fillBlanks(values helm.Values) helm.Values {
	filled := helm.Values{}
	for key, value := range values {
		if nested, isMap := value.(helm.Values); isMap {
			if blanks := fillBlanks(nested); len(blanks) > 0 {
				filled[key] = blanks
			}
		} else if value == nil || value == "" {
			filled[key] = "blank"
		}
	}
	return filled
}
