// Package memo shares renders between revisions, clusters and runs. An entry is keyed on the
// settings of a render and holds everything that it read, so it is checked from a listing alone.
package memo

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Build is the output of a render. One that came from the cache is shared, and must not be changed.
type Build struct {
	Manifests []*repograph.Manifest
	Gaps      []repograph.Gap
	Failure   *repograph.Failure
	// Inputs are the repository's files that it read. The cache fills them in.
	Inputs     []string
	PatchFiles []string
	Patches    []repograph.Patch
	Undefined  []repograph.Variable
	// Listed is the answer to a question that only asks for paths.
	Listed []string
	// Chart is the name in Chart.yaml, for a chart.
	Chart string
}

// Failed makes a build that fails.
func Failed(failure repograph.Failure) Build { return Build{Failure: &failure} }

// Unknown makes a build of which nothing is known.
func Unknown(format string, args ...any) Build {
	return Build{Gaps: []repograph.Gap{{Reason: fmt.Sprintf(format, args...)}}}
}

// Cache remembers builds. The zero value is ready, and is safe for concurrent use.
type Cache struct {
	// Disk, if it is set, keeps builds between runs.
	Disk *Disk
	// Repository keeps the facts about one repository's files from pushing out those of another.
	Repository string

	savers sync.Map
	slots  sync.Map
	values sync.Map
}

// Value computes a value once for each distinct key, and keeps it in memory for all revisions.
func Value[Key comparable, V any](c *Cache, key Key, compute func() V) V {
	once, known := c.values.Load(key)
	if !known {
		once, _ = c.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}

type slot struct {
	sync.Mutex
	// entries has the last one used first.
	entries []entry
	loaded  bool
}

// maxEntries bounds the versions of one build that are kept.
const maxEntries = 8

type entry struct {
	Reads []tree.Read
	Build Build
	// passing keeps a result off the disk: the next run may have the file or the time that this one
	// lacked, and a URL may hold a password.
	passing bool
}

// Build gives the output of render, with the values of Secrets removed. Settings must hold, as
// exported fields, everything that render depends on besides what it reads through its view.
// A panic or an unreadable file makes a gap.
func (c *Cache) Build(view *tree.View, settings any, render func(*tree.View) Build) Build {
	return c.lookup(view, c.Disk, "build", settings, func(view *tree.View) Build {
		build := render(view)
		build.Manifests = manifest.RedactAll(build.Manifests)
		return build
	})
}

// Step is Build for an intermediate result. It keeps the values of Secrets, so it stays in memory.
func (c *Cache) Step(view *tree.View, settings any, render func(*tree.View) Build) Build {
	return c.lookup(view, nil, "step", settings, render)
}

func (c *Cache) lookup(view *tree.View, disk *Disk, class string, settings any, render func(*tree.View) Build) Build {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return Unknown("its settings can't be read: %v", err)
	}
	key := tree.Digest(fmt.Appendf(nil, "%s %T %s", class, settings, encoded))
	found, _ := c.slots.LoadOrStore(key, &slot{})
	s := found.(*slot)
	s.Lock()
	defer s.Unlock()
	if !s.loaded {
		s.entries, s.loaded = disk.load(key), true
	}
	for i, e := range s.entries {
		if view.Replay(e.Reads) {
			copy(s.entries[1:i+1], s.entries[:i])
			s.entries[0] = e
			return e.Build
		}
	}
	e := run(view.Fork(), render)
	s.entries = append([]entry{e}, s.entries[:min(len(s.entries), maxEntries-1)]...)
	disk.store(key, s.entries)
	view.Replay(e.Reads)
	return e.Build
}

func run(view *tree.View, render func(*tree.View) Build) (e entry) {
	start := time.Now()
	defer func() {
		crashed := recover() != nil
		if crashed {
			e.Build = Unknown("the renderer crashed on its files")
		}
		if err := view.Unreadable(); err != nil {
			e.Build = Unknown("%v", err)
		}
		e.passing = crashed || view.Unreadable() != nil || slices.ContainsFunc(e.Build.Gaps, func(gap repograph.Gap) bool {
			mayBeTimeLimit := gap.Key == "" && time.Since(start) > time.Second
			return mayBeTimeLimit || gap.Remote != nil && gap.Remote.URL != tree.WithoutCredentials(gap.Remote.URL)
		})
		e.Reads, e.Build.Inputs = view.Reads(), view.Inputs()
	}()
	return entry{Build: render(view)}
}
