// Package memo shares renders between revisions, clusters and runs. An entry is keyed on the
// settings of a render and holds everything that it read, so it is checked from a listing alone.
package memo

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Build is the output of a render. One that came from the cache is shared, and must not be changed.
type Build struct {
	Manifests []*repograph.Manifest
	Gaps      []repograph.Gap
	Failure   *repograph.Failure
	// Assumptions are the guesses that the render made.
	Assumptions []repograph.Assumption
	// Inputs are the repository's files that it read. The cache fills them in.
	Inputs     []string
	PatchFiles []string
	Patches    []repograph.Patch
	Undefined  []repograph.Variable
	// Downloads is the remote content that it asked for. The cache fills it in.
	Downloads []repograph.Remote
	// ChartValues has an entry for each chart that is a gap. Its files have no Text, which stays out of the cache.
	ChartValues []repograph.ChartValues
	// Listed is the answer to a question that only asks for paths.
	Listed []string
	// UnusedValues is the answer to a question that only asks for those.
	UnusedValues []UnusedValue
	// Chart and ChartVersion are those in Chart.yaml, for a chart.
	Chart, ChartVersion string
	// InstallFailure and UpgradeFailure are set where only one of the two fails.
	InstallFailure, UpgradeFailure *repograph.Failure
	// PossibleFailure and UnknownValues are as in repograph.Owner.
	PossibleFailure *repograph.Failure
	UnknownValues   []string
	// MadeUnknown must be set by a render that calls unknown.New itself.
	MadeUnknown bool
	// Repeated names the objects that it gave more than once, without their cluster.
	Repeated []repograph.ID
	// PassedOver is as in repograph.Owner.
	PassedOver []string
	// NeededFlags are the flags without which the real program would fail.
	NeededFlags []NeededFlag
}

// NeededFlag is a flag of a program, with the first thing in a build that needs it.
type NeededFlag struct {
	Flag    string
	Failure repograph.Failure
}

// Failed makes a build that fails.
func Failed(failure repograph.Failure) Build { return Build{Failure: &failure} }

// Unknown makes a build of which nothing is known.
func Unknown(kind repograph.GapKind, format string, args ...any) Build {
	return Build{Gaps: []repograph.Gap{{Kind: kind, Reason: fmt.Sprintf(format, args...)}}}
}

// Doubted turns a failure into a gap, since something that git does not hold may be its cause. The premise starts
// the reason, as in "without the values that are not in git". A failure that no value can cure stays one.
func (b Build) Doubted(kind repograph.GapKind, premise string) Build {
	if b.Failure == nil || b.Failure.WithAnyValues {
		return b
	}
	doubted := Unknown(kind, "%s, %s", premise, b.Failure.Message)
	doubted.PossibleFailure, doubted.UnknownValues, doubted.Inputs = b.Failure, b.UnknownValues, b.Inputs
	return doubted
}

// Unreadable returns the gap for one file of manifests that can't be read. The rest of its build still counts.
func Unreadable(view *tree.View, name string, err error) repograph.Gap {
	return repograph.Gap{Kind: repograph.GapUnreadable, Reason: err.Error(), Key: "unreadable " + view.ID(name)}
}

// Cache remembers builds. The zero value is ready, and is safe for concurrent use.
type Cache struct {
	// Disk, if it is set, keeps builds between runs.
	Disk *Disk
	// Repository keeps the facts about one repository's files from pushing out those of another.
	Repository string
	// Log hears what is built, and the stack of a panic. It may be nil.
	Log *slog.Logger

	savers sync.Map
	slots  sync.Map
	values sync.Map

	built, reused atomic.Int64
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
	// stored is what the disk holds, in the same order.
	stored []sealedBuild
	loaded bool
}

// maxEntries bounds the versions of one build that are kept.
const maxEntries = 8

type entry struct {
	*tree.Record
	Build Build
	// memoryOnly keeps a result off the disk.
	memoryOnly bool
}

// Build returns the output of render, with the values of Secrets removed. Settings must hold, as
// exported fields, everything that render depends on besides what it reads through its view.
// A panic or an unreadable file makes a gap.
func (c *Cache) Build(view *tree.View, settings any, render func(*tree.View) Build) Build {
	return c.lookup(view, c.Disk, "build", settings, render, func(manifests []*repograph.Manifest) []*repograph.Manifest {
		return manifest.RedactAll(sops.HideCiphertexts(manifests))
	})
}

// Step is Build for an intermediate result. It keeps the values of Secrets, so it stays in memory.
func (c *Cache) Step(view *tree.View, settings any, render func(*tree.View) Build) Build {
	return c.lookup(view, nil, "step", settings, render, slices.Clip)
}

// lookup finds a build, or runs it. Finish has the last word on the manifests of one that runs.
func (c *Cache) lookup(
	view *tree.View, disk *Disk, class string, settings any, render func(*tree.View) Build,
	finish func([]*repograph.Manifest) []*repograph.Manifest,
) Build {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return Unknown(repograph.GapCrash, "its settings can't be read: %v", err)
	}
	key := tree.Digest(fmt.Appendf(nil, "%s %T %s", class, settings, encoded))
	found, _ := c.slots.LoadOrStore(key, &slot{})
	s := found.(*slot)
	s.Lock()
	defer s.Unlock()
	if !s.loaded && !disk.read(key, &s.stored) {
		s.stored = nil
	}
	s.loaded = true
	for i, e := range s.entries {
		if view.Replay(e.Record) {
			copy(s.entries[1:i+1], s.entries[:i])
			s.entries[0] = e
			c.reused.Add(1)
			return e.Build
		}
	}
	e, stored := s.openStored(key, view)
	if stored {
		c.reused.Add(1)
	} else {
		c.built.Add(1)
		e = c.run(view.Fork(), render)
		// A render that was given no unknown value and made none has only the repository's text, however that was put together.
		if !unknown.In(encoded) && !e.Build.MadeUnknown {
			e.Build.Manifests = manifest.EscapeAll(e.Build.Manifests)
		}
		e.Build.Manifests = finish(e.Build.Manifests)
	}
	s.entries = append([]entry{e}, s.entries[:min(len(s.entries), maxEntries-1)]...)
	if !stored && disk != nil && !e.memoryOnly {
		s.stored = append([]sealedBuild{sealBuild(key, e)}, s.stored[:min(len(s.stored), maxDiskEntries-1)]...)
		disk.write(key, s.stored)
	}
	view.Replay(e.Record)
	return e.Build
}

// openStored returns the build from the disk whose reads hold in the view, and moves it to the front.
func (s *slot) openStored(key string, view *tree.View) (entry, bool) {
	for i, sealed := range s.stored {
		if e, ok := sealed.open(key, view); ok {
			copy(s.stored[1:i+1], s.stored[:i])
			s.stored[0] = sealed
			return e, true
		}
	}
	return entry{}, false
}

// asksWithCredential reports whether a read names an address that holds a credential.
func asksWithCredential(read tree.Read) bool {
	addresses := read.Remote.URL + " " + read.Remote.File
	return addresses != tree.WithoutCredentials(addresses)
}

func (c *Cache) run(view *tree.View, render func(*tree.View) Build) (e entry) {
	defer func() {
		if problem := recover(); problem != nil {
			e.Build = c.Crashed(problem)
		}
		isRecorded := slices.ContainsFunc(e.Build.Gaps, func(gap repograph.Gap) bool {
			return gap.Kind == repograph.GapUnreadable
		})
		if err := view.Unreadable(); err != nil && !isRecorded {
			e.Build = Unknown(repograph.GapUnreadable, "%v", err)
		}
		e.memoryOnly = slices.ContainsFunc(e.Build.Gaps, mustStayInMemory)
		e.Record, e.Build.Inputs, e.Build.Downloads = &tree.Record{Reads: view.Reads()}, view.Inputs(), view.Downloads()
		e.memoryOnly = e.memoryOnly || slices.ContainsFunc(e.Reads, asksWithCredential)
	}()
	return entry{Build: render(view)}
}

// mustStayInMemory reports whether a gap has a passing cause, such as a time-out, or its URL holds a password.
// A build with such a gap is not written to disk.
func mustStayInMemory(gap repograph.Gap) bool {
	switch gap.Kind {
	case repograph.GapUnreadable, repograph.GapLimit, repograph.GapCrash:
		return true
	default:
		return gap.Remote != nil && gap.Remote.URL != tree.WithoutCredentials(gap.Remote.URL)
	}
}

// Crashed logs a recovered panic with its stack, and returns the gap that stands for it.
// Only a runtime error is quoted, since any other value may hold a part of a Secret.
func (c *Cache) Crashed(problem any) Build {
	cause := fmt.Sprintf("%T", problem)
	if err, isBug := problem.(runtime.Error); isBug {
		cause = err.Error()
	}
	c.Logger().Error("a renderer crashed", "cause", cause, "stack", string(debug.Stack()))
	return Unknown(repograph.GapCrash, "the renderer crashed; --verbose shows where")
}

// Logger returns Log, or a logger that discards everything.
func (c *Cache) Logger() *slog.Logger {
	if c.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return c.Log
}

// Counts returns how many renders ran, and how many were found in the cache.
func (c *Cache) Counts() (built, reused int64) { return c.built.Load(), c.reused.Load() }
