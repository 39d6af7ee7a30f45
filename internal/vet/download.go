package vet

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/downloads"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Download gets what a change lacks into the session's store, and reports whether it asked for anything.
type Download func(context.Context, *Session, *repograph.Change) (asked bool, err error)

// Change renders both revisions and decides the fates. With Options.Download, it downloads and renders in turn,
// until the renders ask for nothing new.
func (s *Session) Change(ctx context.Context) (*repograph.Change, error) {
	for {
		change, err := s.changeOffline(ctx)
		if err != nil || s.options.Download == nil {
			return change, err
		}
		if asked, err := s.options.Download(ctx, s, change); err != nil || !asked {
			return change, err
		}
	}
}

// Deployed returns the addresses that base names.
func (s *Session) Deployed(ctx context.Context, change *repograph.Change) remote.Deployed {
	graph, settings := change.Base, s.Config
	if s.bringsItsConfig(change) {
		// Its mirrors and roots, like those of its imports, also shape the render of base, so they could put any address there.
		settings, _ = s.configIn(s.Pair.Base) // one that can't be read names nothing
	}
	if s.bringsItsConfig(change) || !slices.Equal(s.imports.used, s.imports.merged) {
		atBase := s.with(s.imports.merged)
		atBase.Config = settings
		graph = atBase.loader().Graph(ctx, s.Pair.Base)
	}
	deployed := downloads.NamedBy(graph)
	deployed.URLs = slices.Concat(deployed.URLs, s.Pair.URLs, settings.Repos, settings.Schemas)
	deployed.Mirrors = settings.Mirrors
	return deployed
}

// bringsItsConfig reports whether the change edits the config that is in use.
func (s *Session) bringsItsConfig(change *repograph.Change) bool {
	if s.options.ConfigFile == "" {
		return !s.options.PolicyFromBase && change.Touches(config.FileName)
	}
	return s.givenConfigIn(change) != ""
}

// givenConfigIn returns the path of the changed file that --config names, if it names one.
func (s *Session) givenConfigIn(change *repograph.Change) string {
	given, _ := filepath.Abs(s.options.ConfigFile) // it has been read
	for _, file := range change.Files {
		if strings.HasSuffix(filepath.ToSlash(given), "/"+file.Path) {
			return file.Path
		}
	}
	return ""
}
