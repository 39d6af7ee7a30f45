// Package gitopsvet loads a change to a GitOps repository: what Flux and Argo CD render at two revisions,
// and what becomes of every object. To run rules of your own, see the package cli.
package gitopsvet

import (
	"context"
	"os"

	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
	"github.com/gitopsvet/gitopsvet/rules"
)

// Options say which change to load. The zero value compares the current directory's working tree with the deployed branch.
type Options struct {
	// Dir is a directory of the repository.
	Dir string
	// Base and Head are git revisions, as for --base and --head.
	Base, Head string
	// BaseDir is a plain directory to compare with Dir, without git.
	BaseDir string
	// Downloads is the cache folder into which gitopsvet fetch has put remote charts and bases. Without it, they are gaps.
	Downloads string
	// Analyzers are the rules besides the built-in ones that the repository's config may name. They are not run.
	Analyzers []*lint.Analyzer
}

// Load renders every owner of both revisions, under the repository's config. It needs the git program, unless
// BaseDir is set. It uses no cluster and no network, and writes nothing.
func Load(ctx context.Context, options Options) (*repograph.Change, error) {
	session, err := vet.Open(ctx, vet.Options{
		Request: revisions.Request{Dir: options.Dir, Base: options.Base, Head: options.Head, BaseDir: options.BaseDir, Getenv: os.Getenv},
		Rules:   append(rules.All(), options.Analyzers...), CacheDir: options.Downloads, NoCache: true,
	})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Change(ctx)
}
