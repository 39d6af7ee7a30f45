package revisions

import (
	"errors"
	"fmt"

	"github.com/gitopsvet/gitopsvet/internal/input/git"
)

// Step gives the pair of one commit and its first parent, in the same repository. If p ends where
// the step begins, they share that tree. The deployed branch may have had another name at the time.
func (p *Pair) Step(req Request, commit git.Commit) (*Pair, error) {
	step := *p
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
	step.Branch = deployedBranch(req, &step, "")
	return &step, nil
}
