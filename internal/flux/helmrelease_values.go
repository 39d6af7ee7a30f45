package flux

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// valuesSource is one entry of valuesFrom.
type valuesSource struct {
	variableSource
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

func (v valuesSource) key() string { return cmp.Or(v.ValuesKey, "values.yaml") }

// reference describes the entry at one index of a release's valuesFrom.
func (v valuesSource) reference(holder repograph.ID, index int) repograph.Reference {
	entry := fmt.Sprintf("spec.valuesFrom[%d]", index)
	reference := repograph.Reference{Target: v.id(holder), Role: repograph.Values, Field: entry + ".name", Key: v.key(), KeyField: entry + ".valuesKey"}
	if v.ValuesKey == "" {
		reference.KeyField = reference.Field
	}
	return reference
}

// values merges valuesFrom and the inline values as helm-controller does. A single value that
// is not in git is unknown. A whole file of them could change anything, so
// then, as on a failure, it gives the build instead.
func (s releaseSpec) values(live controller.Live, owner *repograph.Owner, inline helm.Values) (helm.Values, *memo.Build) {
	if owner.Object.Manifest.Encrypted {
		return nil, new(memo.Unknown(repograph.GapEncrypted, "its values are encrypted"))
	}
	values := helm.Values{}
	for i, from := range s.ValuesFrom {
		id, key := from.id(owner.ID), from.key()
		failed := func(problem string) (helm.Values, *memo.Build) {
			return nil, new(memo.Failed(repograph.Failure{
				Message: fmt.Sprintf("key %s of %s %s", key, id.Title(), problem), Field: fmt.Sprintf("spec.valuesFrom[%d].name", i),
			}))
		}
		source := live.Find(id)
		if source == nil && from.Optional && live.IsPruned(id) {
			continue
		}
		data, known := readableData(source)
		text, present := data[key]
		if known && source.Origin.Imported != "" {
			known = present && !unknown.IsWhole(string(text)) || !present && from.Optional
		}
		switch {
		case !known && from.TargetPath == "":
			return nil, new(memo.Unknown(repograph.GapOutsideGit, "its values come from %s, whose content is secret or not in git", id.Title()))
		case !known:
			text, from.Literal = scalar(unknown.New(id.Name+"."+key)), true
		case !present && from.Optional:
			continue
		case !present:
			return failed("does not exist")
		}
		if from.TargetPath != "" {
			// The target is set on top of the inline values, and inside their own mappings, so it usually stays on top.
			values = helm.Merge(values, inline)
			if err := from.set(values, string(text)); err != nil {
				return failed("can't be set at its targetPath")
			}
			continue
		}
		more, err := helm.ParseValues([]byte(text))
		if err != nil && unknown.Has(string(text)) {
			return nil, new(memo.Unknown(repograph.GapOutsideGit, "the values in %s hold a variable whose value is not in git", id.Title()))
		} else if err != nil {
			return failed(fmt.Sprintf("can't be read at line %d: %s", err.Line, err.Message))
		}
		values = helm.Merge(values, more)
	}
	return helm.Merge(values, inline), nil
}

// readableData returns the data of a ConfigMap whose live content is what git holds.
func readableData(m *repograph.Manifest) (data map[string]scalar, known bool) {
	if m == nil || m.Kind != "ConfigMap" || m.Encrypted || skipMarker(m) != "" {
		return nil, false
	}
	data = manifest.Decoded[struct {
		Data map[string]scalar `json:"data"`
	}](m).Data
	return data, len(data) > 0
}

func (v valuesSource) set(values helm.Values, text string) error {
	quoted := len(text) > 1 && strings.ContainsAny(text[:1], `'"`) && text[0] == text[len(text)-1]
	switch {
	case v.Literal:
		return helm.SetString(values, v.TargetPath+"="+setSyntax.ReplaceAllString(text, `\$0`))
	case quoted:
		return helm.SetString(values, v.TargetPath+"="+strings.Trim(text, `'"`))
	}
	return helm.Set(values, v.TargetPath+"="+text)
}

var setSyntax = regexp.MustCompile(`[\\,{}]`)

// withoutGuesses turns the objects that exist only if an unknown value is set into a gap.
func (r releaseRecipe) withoutGuesses(view *tree.View, build memo.Build) memo.Build {
	values, hasUnknown := helm.WithUnknownUnset(r.Release.Values)
	if !hasUnknown {
		return build
	}
	unset := r.Release
	unset.Values = values
	return helm.Certain(build, r.Chart.render(view, unset), repograph.GapOutsideGit)
}
