package revisions

import (
	"errors"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
)

// Step returns the pair of one commit and its first parent, in the same repository. If p ends where
// the step begins, they share that tree. The deployed branch may have had another name at the time.
func (p *Pair) Step(req Request, commit git.Commit) (*Pair, error) {
	step := *p
	step.Unchanged, step.MissingBase, step.OtherBase, step.IgnoredBranch = false, nil, nil, ""
	step.All, step.Merged, step.Messages = false, false, []string{commit.Message}
	step.BaseName, step.BaseCommit, step.BaseReason = commit.Parent, commit.Parent, "its first parent"
	step.HeadName, step.HeadCommit = commit.ID, commit.ID
	var baseErr, headErr error
	switch commit.Parent {
	case "":
		step.Base = noFiles()
	case p.HeadName:
		step.Base = p.Head
	default:
		step.Base, baseErr = p.Git.Tree(commit.Parent)
	}
	step.Head, headErr = p.Git.Tree(commit.ID)
	if err := errors.Join(baseErr, headErr); err != nil {
		return nil, fmt.Errorf("this clone lacks its files or its parent's: %w", err)
	}
	step.Branch = branchOfPair(req, &step)
	step.AtRef = step.atRefInHistory(p.atRef)
	return &step, nil
}

// atRefInHistory handles an old commit that moves the sources to the default branch, as when master
// became main. That branch held the commit then, not what its tip holds today.
func (p *Pair) atRefInHistory(atRef func(string) *tree.Tree) func(string) *tree.Tree {
	if p.DefaultBranch == "" || p.Branch == p.DefaultBranch {
		return atRef
	}
	tip, ok := resolveRef(p.Git, p.DefaultBranch)
	if !ok || !p.Git.IsAncestor(p.HeadCommit, tip) {
		return atRef
	}
	return func(ref string) *tree.Tree {
		if branchName(ref) == p.DefaultBranch {
			return p.Head
		}
		return atRef(ref)
	}
}
