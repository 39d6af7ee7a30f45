package vet

import (
	"context"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
)

// Replay checks a commit against its first parent, as if it were the only one pushed, and leaves the
// session at that commit. Commits share their builds, and the config and the imports that the session was opened with.
func (s *Session) Replay(ctx context.Context, commit git.Commit) (*check.Result, error) {
	s.builds.Disk = nil // old builds would only push out those that a hook needs
	request := s.options.Request
	request.Followed = s.followedRefs
	pair, err := s.Pair.Step(request, commit)
	if err != nil {
		return nil, err
	}
	s.Pair, s.imports = pair, importSet{used: s.importsAtHead}
	s.isReplay = true
	result, _, err := s.Check(ctx)
	return result, err
}
