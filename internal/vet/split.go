package vet

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/split"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Split checks the change, and plans the steps that make it safe. It also returns the untracked files that it leaves out.
func (s *Session) Split(ctx context.Context) (plan *split.Plan, leftOut []string, err error) {
	if s.Pair.Unchanged {
		return &split.Plan{}, nil, nil
	}
	result, change, err := s.Check(ctx)
	if err != nil {
		return nil, nil, err
	}
	in := s.splitInput(ctx, result, change)
	if leftOut, err = s.strayFiles(change); err != nil {
		return nil, nil, err
	}
	if len(leftOut) > 0 {
		in.Head = in.Head.Filter(func(file tree.File) bool { return !slices.Contains(leftOut, file.Path) })
		if in.Checked, err = in.Check([]*tree.Tree{in.Base, in.Head}); err != nil {
			return nil, nil, err
		}
	}
	plan, err = split.Make(in)
	return plan, leftOut, err
}

// OfferSplit adds the command split to the help of each finding that it solves. That costs
// more checks only where a controller knows a precaution for one of the findings.
func (s *Session) OfferSplit(ctx context.Context, result *check.Result, change *repograph.Change) error {
	in := s.splitInput(ctx, result, change)
	if !split.HasAdvice(in) {
		return nil
	}
	plan, err := split.Make(in)
	if err != nil || len(plan.Blockers) > 0 {
		return err
	}
	command := "gitopsvet split"
	// For `git commit -a`, a hook gets an index that is gone once the commit fails.
	if s.Pair.HeadName == revisions.Index && !strings.HasSuffix(s.getenv("GIT_INDEX_FILE"), ".lock") {
		command += " --staged"
	}
	for i, f := range result.Findings {
		if slices.ContainsFunc(plan.Solved, func(solved check.Finding) bool { return solved.Fingerprint == f.Fingerprint }) {
			result.Findings[i].Help = strings.TrimSuffix("run `"+command+"`, which makes steps that are each safe to merge; or "+f.Help, "; or ")
		}
	}
	return nil
}

func (s *Session) getenv(name string) string {
	if s.options.Getenv == nil {
		return ""
	}
	return s.options.Getenv(name)
}

func (s *Session) splitInput(ctx context.Context, result *check.Result, change *repograph.Change) split.Input {
	return split.Input{
		Checked: split.Checked{Result: result, Change: change}, Base: s.Pair.Base, Head: s.Pair.Head, Controllers: s.controllers,
		Messages: s.Pair.Messages, Waivers: slices.Concat(s.trailers(), s.allowed),
		Check:  func(revisions []*tree.Tree) (split.Checked, error) { return s.checkStep(ctx, revisions) },
		Render: func(files *tree.Tree) *repograph.Graph { return s.loader().Graph(ctx, files) },
	}
}

// checkStep checks the last of some revisions as the user will once those before it are merged: under its own config.
func (s *Session) checkStep(ctx context.Context, trees []*tree.Tree) (split.Checked, error) {
	pair, last := *s.Pair, len(trees)-1
	pair.Base, pair.Head, pair.All = trees[last-1], trees[last], false
	step := &Session{Pair: &pair, Remotes: s.Remotes, shared: s.shared, beforeBase: trees[:last-1]}
	var err error
	if step.Config, err = step.readConfig(); err == nil {
		err = step.readImports()
	}
	if err != nil {
		step.Config, step.imports = s.Config, s.imports // the change may be what mends those of base
	}
	change, err := step.changeOffline(ctx)
	if err != nil {
		return split.Checked{}, err
	}
	result, err := step.runRules(change)
	return split.Checked{Result: result, Change: change}, err
}

// strayFiles returns the untracked files that are no part of the change: nothing reads them, and they
// replace no file. They may be keys or notes, which must not end up in a commit.
func (s *Session) strayFiles(change *repograph.Change) ([]string, error) {
	if s.Pair.Git == nil || s.Pair.HeadName != revisions.WorkTree {
		return nil, nil
	}
	_, untracked, err := s.Pair.Git.Unstaged()
	isRead, isMoved := map[string]bool{config.FileName: true}, map[string]bool{}
	for _, owner := range change.Head.Owners {
		for _, name := range slices.Concat(owner.Inputs, []string{owner.Object.Manifest.Origin.Path}) {
			isRead[name] = true
		}
	}
	for _, file := range change.Files {
		if old, _ := s.Pair.Base.File(file.Path); file.Deleted {
			isMoved[old.ID], isMoved[path.Base(file.Path)] = true, true
		}
	}
	return slices.DeleteFunc(untracked, func(name string) bool {
		file, exists := s.Pair.Head.File(name)
		isInUse := isRead[name] || slices.Contains(change.Head.AppliedByHand, name) || tree.Within(name, ".gitopsvet")
		return !exists || isInUse || isMoved[file.ID] || isMoved[path.Base(name)] || s.Pair.Base.Exists(name)
	}), err
}
