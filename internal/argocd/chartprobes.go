package argocd

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// askedAPIs returns the APIs that a chart may ask the cluster about.
func (r *renderer) askedAPIs(at checkout, dir string) []string {
	type question struct{ APIsOf string }
	return memoised(r, at, question{dir}, func(view *tree.View) memo.Build {
		if files := at.open(view); files != nil {
			return memo.Build{Listed: helm.AskedAPIs(files, dir)}
		}
		return memo.Build{}
	}).Listed
}

// unusedValues finds the values of a Helm source that have no effect, each at the last layer that sets it.
func (c chart) unusedValues(r *renderer, at checkout, owner *repograph.Owner) []repograph.Remark {
	view := r.rev.View(at.files)
	files, release := at.open(view), c.Release
	var failure *repograph.Failure
	if release.Values, failure = c.values(view, files, &encryptedValues{guess: true}); failure != nil || files == nil {
		return nil
	}
	var remarks []repograph.Remark
	for _, value := range helm.UnusedValues(files, c.Dir, release) {
		if place, found := c.placeOfValue(view, files, owner, value.Keys); found {
			remarks = append(remarks, controller.UnusedValueRemark(owner, value, place))
		}
	}
	return remarks
}

func (c chart) placeOfValue(view, chartFiles *tree.View, owner *repograph.Owner, keys []string) (repograph.Ref, bool) {
	sets := func(data []byte) bool {
		values, _ := helm.ParseValues(data) // it has rendered
		return helm.Has(values, keys)
	}
	key := keys[len(keys)-1]
	if sets([]byte(c.Inline)) {
		return owner.Ref(c.Field + ".helm." + c.InlineField).Narrow(key), true
	}
	for _, file := range slices.Backward(c.Files) {
		if data, _ := file.read(view, chartFiles); sets(data) {
			source := view.Source(file.Path)
			field := repograph.Path("").Key(keys...)
			return repograph.Ref{Revision: owner.Object.Revision, Path: source, Field: field}, source != "" && file.Content == nil
		}
	}
	return owner.Ref(c.Field + ".helm.parameters").Narrow(key), true
}
