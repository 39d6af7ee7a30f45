package load

import (
	"fmt"
	"path"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findIneffective returns the edits that will not reach the cluster.
func (l *Loader) findIneffective(change *repograph.Change, base, head *tree.Tree) []repograph.Remark {
	var remarks []repograph.Remark
	for _, c := range l.Controllers {
		if reviewer, ok := c.(controller.EditReviewer); ok {
			remarks = append(remarks, reviewer.IneffectiveEdits(change)...)
		}
	}
	for _, file := range change.Coverage.Rendered {
		if !manifest.HasExtension(file) || slices.Contains(tree.DirsAbove(file), path.Join(path.Dir(path.Dir(file)), "templates")) {
			continue
		}
		key, line := repeatedKey(head, file)
		if old, _ := repeatedKey(base, file); key == "" || key == old || !isReadByWorkingOwner(change.Head, file) {
			continue
		}
		remarks = append(remarks, repograph.Remark{Cause: file + " " + key, Mistake: repograph.Mistake{
			At:      repograph.Ref{Revision: repograph.Head, Path: file, Line: line, Text: key},
			Message: fmt.Sprintf("%s has the key %s twice, so the first one has no effect", path.Base(file), key),
			Help:    "merge the two into one",
		}})
	}
	return remarks
}

func repeatedKey(files *tree.Tree, file string) (key string, line int) {
	data, _ := files.ReadFile(file) // one that is absent has no keys
	nodes, _ := manifest.Nodes(data)
	for _, node := range nodes {
		if repeated := manifest.RepeatedKey(node); repeated != nil {
			return repeated.Value, repeated.Line
		}
	}
	return "", 0
}

// isReadByWorkingOwner tells a repeated key that is passed over from one that fails a build.
func isReadByWorkingOwner(g *repograph.Graph, file string) bool {
	return slices.ContainsFunc(g.Owners, func(owner *repograph.Owner) bool { return owner.Failure == nil && reads(owner, file) })
}

// findUnusedValues probes the values of the releases that a change alters, in both revisions. It costs renders,
// so base is probed only where head has such values.
func (l *Loader) findUnusedValues(change *repograph.Change, base, head *walker) {
	for _, owner := range change.Head.Owners {
		probe, before := head.renders[owner.Object].unusedValues, change.Base.Owner(owner.ID)
		if probe == nil || owner.Failure != nil || !l.All && before != nil && !change.Alters(before, owner) {
			continue
		}
		found := probe(owner)
		change.Head.Review.UnusedValues = append(change.Head.Review.UnusedValues, found...)
		switch {
		case len(found) == 0 || before == nil:
		case before.Failure != nil || len(before.Objects) == 0 && slices.ContainsFunc(before.Gaps, isLasting):
			// Base can't tell what it read, so whoever repairs its build is not blamed.
			change.Base.Review.UnusedValues = append(change.Base.Review.UnusedValues, found...)
		case base.renders[before.Object].unusedValues != nil:
			change.Base.Review.UnusedValues = append(change.Base.Review.UnusedValues, base.renders[before.Object].unusedValues(before)...)
		}
	}
}

// findStalledRoots finds the roots that apply their own manifest, and can't apply it with the spec that is live.
func (d *decider) findStalledRoots() map[repograph.ID]repograph.Failure {
	stalled := map[repograph.ID]repograph.Failure{}
	for _, owner := range d.change.Head.Owners {
		before, copies := d.change.Base.Owner(owner.ID), d.change.Head.Copies(owner.ID)
		if before == nil || before.Assumed || !before.Complete() || owner.Failure != nil || len(copies) != 1 || copies[0].Owner != owner ||
			len(d.change.Base.Copies(owner.ID)) == 0 || before.Object.Manifest.Equal(owner.Object.Manifest) {
			continue
		}
		failure := repograph.Failure{Help: "make this change in two steps that each work with the live spec, or apply the new spec by hand"}
		const cause = "only it applies its own new spec, and with the live one "
		switch stale := d.staleOf(before)().Owner; {
		case stale.Failure != nil:
			failure.Message, failure.Field = cause+stale.Failure.Message, stale.Failure.Field
		case !stale.Decrypts && owner.Decrypts && slices.ContainsFunc(stale.Objects, func(o *repograph.Object) bool { return o.Manifest.Encrypted }):
			failure.Message, failure.Field = cause+"it can't decrypt its objects", "spec.decryption"
		default:
			continue
		}
		stalled[owner.ID] = failure
	}
	return stalled
}
