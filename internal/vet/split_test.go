package vet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// checkSteps splits a change and checks each step afresh. It reports whether there were any.
func checkSteps(t *testing.T, c change) bool {
	t.Helper()
	plan, _, err := c.open(t, vet.Options{}).Split(t.Context())
	if err != nil || len(plan.Blockers) > 0 || len(plan.Steps) == 0 {
		return false
	}
	before := c.base
	var last *repograph.Change
	for i, step := range plan.Steps {
		after := files(gittest.Read(step.Files))
		result, loaded := change{c.name, before, after}.check(t, vet.Options{})
		if hasError(result) {
			t.Errorf("%s, step %d: %s", c.name, i+1, result.Findings[0].Message)
		}
		before, last = after, loaded
	}
	if len(plan.Kept) > 0 {
		return true
	}
	_, wanted := c.check(t, vet.Options{})
	for object := range wanted.Head.InGit().Objects() {
		if got := last.Head.Object(object.ID); got == nil || !got.Manifest.Equal(object.Manifest) {
			t.Errorf("%s: the last step does not give %s as the change does", c.name, object.ID)
		}
	}
	return true
}

func TestEveryStepOfARuleCasePasses(t *testing.T) {
	t.Parallel()
	split := 0
	for _, c := range ruleCases(t, "unsafemove") {
		if checkSteps(t, c) {
			split++
		}
	}
	if split == 0 {
		t.Error("no case gets steps")
	}
}

// randomMoves is randomChange without the removals and edits, which no steps can make safe.
func randomMoves(seed uint64) (base, head repository) {
	base, head = randomChange(seed)
	var kept []string
	for _, o := range head.owners {
		for i := range o.documents {
			o.documents[i] = strings.Replace(o.documents[i], "second", "first", 1)
		}
		kept = append(kept, o.documents...)
	}
	for i, o := range base.owners {
		removed := slices.DeleteFunc(slices.Clone(o.documents), func(document string) bool { return slices.Contains(kept, document) })
		head.owners[i].documents = append(head.owners[i].documents, removed...)
	}
	return base, head
}

func TestEveryStepOfARandomChangePasses(t *testing.T) {
	t.Parallel()
	read := func(dir string) files {
		all, err := git.Directory(dir)
		if err != nil {
			t.Fatal(err)
		}
		// The manifests are shortened.
		return files(gittest.Read(all)).with(files{".gitopsvet.yaml": "version: 1\nrules: {invalid-object: {severity: 'off'}}\n"})
	}
	split := 0
	for seed := range uint64(seeds) {
		base, head := randomMoves(seed)
		c := change{fmt.Sprint("seed ", seed), read(base.write(t, seed)), read(head.write(t, seed))}
		if checkSteps(t, c) {
			split++
		} else if result, _ := c.check(t, vet.Options{}); hasError(result) {
			t.Errorf("%s gets no steps: %s", c.name, result.Findings[0].Message)
		}
	}
	if split < seeds/2 {
		t.Errorf("only %d changes get steps, so they test little", split)
	}
}
