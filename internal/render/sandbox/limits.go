package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"text/template"
	"time"
)

// The limits on one sandbox.
const (
	maxTime   = 30 * time.Second
	maxOutput = 64 << 20
	maxSteps  = 1_000_000
	// maxFrames allows some five hundred levels of include or tpl.
	maxFrames = 8000
)

const depthCheckInterval = 256

// maxMemory is how far the process may grow during one run. Tests lower it.
var maxMemory uint64 = 512 << 20

// limitError is a run that went past a limit.
type limitError string

func (e limitError) Error() string { return string(e) }

var errTooLarge = limitError(fmt.Sprintf("renders more than %d MiB", maxOutput>>20))

// limiter stops templates that run away. Go's templates can't be cancelled, so they run in a
// goroutine of their own, which ends at the next checkpoint.
type limiter struct {
	steps, smallSteps, output int
	spent                     time.Duration
	stopped                   atomic.Pointer[limitError]
}

func (l *limiter) stop(why limitError) { l.stopped.CompareAndSwap(nil, &why) }

func (l *limiter) checkpoint() string {
	if l.steps++; l.steps > maxSteps {
		l.stop(limitError(fmt.Sprintf("takes more than %d steps to render", maxSteps)))
	}
	// Text for tpl can call tpl without end, and each level keeps a copy of every template.
	if l.steps%depthCheckInterval == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		l.stop("nests its templates too deeply")
	}
	l.endIfStopped()
	return ""
}

// Step is a checkpoint for an interpreter whose steps are much smaller than a template's.
func (l *limiter) Step() {
	const stepsPerCheckpoint = 16
	if l.smallSteps++; l.smallSteps%stepsPerCheckpoint == 0 {
		l.checkpoint()
	}
	l.endIfStopped()
}

func (l *limiter) endIfStopped() {
	if l.stopped.Load() != nil {
		runtime.Goexit() // an error would be wrapped once for each level of a runaway recursion
	}
}

// reserve ends the run before one call makes something too large.
func (l *limiter) reserve(count, size int) {
	if float64(count)*float64(size) > maxOutput {
		l.stop(errTooLarge)
	}
	l.endIfStopped()
}

func (l *limiter) limitedFunctions() template.FuncMap {
	const intSize = 8
	original := sprigFunctions()
	indent := func(spaces int, s string) string {
		l.reserve(spaces, strings.Count(s, "\n")+1)
		return original["indent"].(func(int, string) string)(spaces, s)
	}
	untilStep := func(start, stop, step int) []int {
		if step != 0 {
			l.reserve(stop/step-start/step, intSize)
		}
		return original["untilStep"].(func(int, int, int) []int)(start, stop, step)
	}
	// These can double a text at each call, faster than the watch on memory would notice.
	bounded := func(s string) string { l.reserve(len(s), 1); return s }
	return template.FuncMap{
		"print":        func(args ...any) string { return bounded(fmt.Sprint(args...)) },
		"printf":       func(format string, args ...any) string { return bounded(fmt.Sprintf(format, args...)) },
		"cat":          func(args ...any) string { return bounded(original["cat"].(func(...any) string)(args...)) },
		checkpointName: l.checkpoint,
		tplTextName:    func(s string) string { return l.checkpoint() + AddCheckpoints(s) },
		"indent":       indent,
		"nindent":      func(spaces int, s string) string { return "\n" + indent(spaces, s) },
		"repeat":       func(count int, s string) string { l.reserve(count, len(s)); return strings.Repeat(s, count) },
		"untilStep":    untilStep,
		"until":        func(count int) []int { return untilStep(0, count, cmp.Compare(count, 0)) },
		"seq": func(bounds ...int) string {
			if n := len(bounds); n > 0 {
				span := bounds[n-1] - bounds[0]*min(n-1, 1)
				l.reserve(max(span, -span), intSize)
			}
			return original["seq"].(func(...int) string)(bounds...)
		},
	}
}

// Run calls a function that runs templates and gives the size of their output. Past a limit it
// returns without waiting, so after an error the caller must not touch what the function writes.
func (l *limiter) Run(render func() (size int, err error)) error {
	var size int
	err := errors.New("the template engine crashed")
	if why := l.stopped.Load(); why != nil {
		return *why
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		size, err = render()
	}()
	start, floor := time.Now(), memoryInUse()
	watch := time.NewTicker(20 * time.Millisecond)
	defer watch.Stop()
	defer func() { l.spent += time.Since(start) }()
	for l.stopped.Load() == nil {
		select {
		case <-done:
			if l.output += size; l.output > maxOutput {
				l.stop(errTooLarge)
			} else if l.stopped.Load() == nil {
				return err
			}
		case <-watch.C:
			if l.spent+time.Since(start) > maxTime {
				l.stop(limitError(fmt.Sprintf("takes more than %v to render", maxTime)))
			} else if memoryInUse() > floor+maxMemory {
				// Garbage and the other renders count too, so look again without the garbage.
				if runtime.GC(); memoryInUse() > floor+maxMemory {
					l.stop(limitError(fmt.Sprintf("needs more than %d MiB to render", maxMemory>>20)))
				}
			}
		}
	}
	return *l.stopped.Load()
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
