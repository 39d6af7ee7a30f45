package vet_test

import (
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/guard"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func isUnsafeMove(f check.Finding) bool { return f.Rule == "unsafe-move" }

func TestAMergedGuardPatchMakesTheMoveSafe(t *testing.T) {
	t.Parallel()
	offered := 0
	for _, c := range ruleCases(t, "unsafemove") {
		session := c.open(t, vet.Options{})
		result, loaded, err := session.Check(t.Context())
		if err != nil || !slices.ContainsFunc(result.Findings, isUnsafeMove) {
			continue
		}
		compare := func(base, head *tree.Tree) *repograph.Change { return session.Compare(t.Context(), base, head) }
		patch := guard.Plan(compare, session.Pair.Base, session.Pair.Head, func(*repograph.Fate) bool { return true })
		if len(patch.Unsafe) > 0 || len(patch.Files) == 0 {
			continue
		}
		offered++
		guarded, rebased := c.base.with(nil), c.head.with(nil)
		for _, file := range patch.Files {
			guarded[file.Path] = string(file.After)
			for name, text := range c.head {
				if text == string(file.Before) {
					rebased[name] = string(file.After)
				}
			}
		}
		if result, _ := (change{c.name, guarded, rebased}).check(t, vet.Options{}); slices.ContainsFunc(result.Findings, isUnsafeMove) {
			t.Errorf("%s is still unsafe", c.name)
		}
		_, merged := change{c.name, c.base, guarded}.check(t, vet.Options{})
		for _, after := range merged.Updates() {
			isGuarded := func(g guard.Guard) bool {
				return g.Object == after.ID || loaded.Base.Object(g.Object).Owner.ID == after.ID
			}
			if !slices.ContainsFunc(patch.Guards, isGuarded) {
				t.Errorf("%s: the patch also changes %s", c.name, after.ID)
			}
		}
	}
	if offered == 0 {
		t.Error("no case offers a patch")
	}
}
