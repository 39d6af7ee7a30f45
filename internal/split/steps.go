package split

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/output/fix"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxFixRounds bounds how often the mentions are corrected. An edit brings its file into the change, which can show more.
const maxFixRounds = 5

var mentionRules = []string{"stale-reference", "stale-path"}

// fixMentions corrects the names and paths that the change leaves stale, as fix does.
func (s *search) fixMentions() error {
	for range maxFixRounds {
		checked, err := s.check([]*tree.Tree{s.Base, s.wanted})
		if err != nil {
			return err
		}
		set := fix.NewSet(s.wanted.ReadFile)
		for _, f := range checked.Result.Findings {
			if slices.Contains(mentionRules, f.Rule) {
				_ = set.Add(f.Fix) // a finding that is not fixed shows in its step
			}
		}
		edited := map[string][]byte{}
		for _, file := range set.Files() {
			edited[file.Path] = file.After
		}
		if len(edited) == 0 {
			break
		}
		s.wanted = s.wanted.With(edited)
	}
	return nil
}

// checkedSteps makes the steps of the options that are chosen, and checks each against the one before.
func (s *search) checkedSteps() ([]Step, error) {
	steps, unwritten := s.steps()
	for len(unwritten) > 0 {
		s.giveUp(unwritten)
		steps, unwritten = s.steps()
	}
	revisions := []*tree.Tree{s.Base}
	for i := range steps {
		revisions = append(revisions, steps[i].Files)
		var err error
		if steps[i].Checked, err = s.check(revisions); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// giveUp moves on from each option that has an edit with no place in the files.
func (s *search) giveUp(unwritten []controller.Edit) {
	for _, t := range s.tasks {
		p := t.precaution()
		edits := slices.Concat(p.Before, p.Kept, p.During, p.Along)
		i := slices.IndexFunc(edits, func(edit controller.Edit) bool { return slices.Contains(unwritten, edit) })
		if i < 0 {
			continue
		}
		if t.unwritten == "" {
			t.unwritten = edits[i].String()
		}
		if t.isSettled {
			t.chosen = none
		} else {
			t.next()
		}
	}
}

// steps returns the files of each step, or else the edits that could not be made.
func (s *search) steps() ([]Step, []controller.Edit) {
	var all controller.Precaution
	for _, t := range s.tasks {
		p := t.precaution()
		all.Before, all.Along = append(all.Before, p.Before...), append(all.Along, p.Along...)
		all.During, all.Kept = append(all.During, p.During...), append(all.Kept, p.Kept...)
	}
	if len(all.Before) > 0 {
		all.Before = append(all.Before, all.Along...)
	}
	if unreachable := slices.DeleteFunc(slices.Clone(all.Before), s.reachesCluster); len(unreachable) > 0 {
		return nil, unreachable
	}
	prepared, unwritten := s.write(s.Base, all.Before)
	if len(unwritten) > 0 {
		return nil, unwritten
	}
	final, unwritten := s.write(s.wanted, all.Kept)
	if len(unwritten) > 0 {
		return nil, unwritten
	}
	if len(all.Kept) > 0 && isSame(s.Base, final) {
		return nil, all.Kept // they would only take the change back
	}
	moved, unwritten := s.write(s.withHeldFiles(final, prepared, all.Before), all.During)
	if len(unwritten) > 0 {
		return nil, unwritten
	}
	moved = s.withOldFiles(moved)

	var steps []Step
	if !isSame(s.Base, prepared) && !isSame(prepared, final) {
		steps = append(steps, Step{Files: prepared})
	}
	if !isSame(prepared, moved) && !isSame(moved, final) {
		steps = append(steps, Step{Files: moved, HasChange: true})
	}
	return append(steps, Step{Files: final, HasChange: true}), nil
}

// reachesCluster reports whether merging an edit to base makes it live.
func (s *search) reachesCluster(edit controller.Edit) bool {
	copies := s.Change.Base.Copies(edit.Object)
	if len(copies) == 0 {
		return false // a person applies it
	}
	for owner := copies[0].Owner; owner != nil; owner = owner.Parent() {
		if owner.Suspended {
			return false
		}
	}
	return true
}

// withHeldFiles keeps the first step's edit of a file that the change leaves alone, if the owner that reads it gets
// another spec. With its old spec, that owner could apply the file once more, and so take the edit back too early.
func (s *search) withHeldFiles(files, prepared *tree.Tree, edits []controller.Edit) *tree.Tree {
	edited, held := tree.Differing(s.Base, prepared), map[string]string{}
	for _, edit := range edits {
		owner := s.Change.Base.Copies(edit.Object)[0].Owner
		if after := s.Change.Head.Owner(owner.ID); after != nil && after.Object.Manifest.Equal(owner.Object.Manifest) {
			continue
		}
		for _, name := range edited {
			before, _ := s.Base.File(name)
			if after, _ := files.File(name); after.ID == before.ID && slices.Contains(owner.Inputs, name) {
				held[name] = name
			}
		}
	}
	return files.WithFilesOf(prepared, held)
}

func (s *search) withOldFiles(files *tree.Tree) *tree.Tree {
	old := map[string]string{}
	for _, t := range s.tasks {
		maps.Copy(old, t.precaution().OldFiles)
	}
	fromBase, fromHead := map[string]string{}, map[string]string{}
	for name, successor := range old {
		if successor == "" {
			fromBase[name] = name
		} else {
			fromHead[name] = successor
		}
	}
	return files.WithFilesOf(s.Base, fromBase).WithFilesOf(files, fromHead)
}

// isSame reports whether two trees have the same files. One that an edit has restored has another ID.
func isSame(a, b *tree.Tree) bool {
	for _, name := range tree.Differing(a, b) {
		first, firstErr := a.ReadFile(name)
		second, secondErr := b.ReadFile(name)
		if firstErr != nil || secondErr != nil || string(first) != string(second) {
			return false
		}
	}
	return true
}

// check is Input.Check, which it calls once for the same revisions.
func (s *search) check(revisions []*tree.Tree) (Checked, error) {
	key := s.keyOf(revisions...)
	if checked, isKnown := s.checks[key]; isKnown {
		return checked, nil
	}
	checked, err := s.Check(revisions)
	s.checks[key] = checked
	return checked, err
}

// render is Input.Render, which it calls once for the same files.
func (s *search) render(files *tree.Tree) *repograph.Graph {
	key := s.keyOf(files)
	if s.graphs[key] == nil {
		s.graphs[key] = s.Render(files)
	}
	return s.graphs[key]
}

// keyOf returns a text that tells some revisions from all others.
func (s *search) keyOf(revisions ...*tree.Tree) string {
	var key strings.Builder
	for _, files := range revisions {
		for _, name := range tree.Differing(s.Base, files) {
			file, _ := files.File(name)
			fmt.Fprintf(&key, "%q %s ", name, file.ID)
		}
		key.WriteString("\n")
	}
	return key.String()
}
