package helm

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"sync/atomic"
	text "text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// The limits on one run of a chart's templates.
const (
	maxTime   = 30 * time.Second
	maxOutput = 64 << 20
	maxMemory = 512 << 20
	maxSteps  = 1_000_000
)

// limitError is a run that went past a limit.
type limitError string

func (e limitError) Error() string { return string(e) }

var errTooLarge = limitError(fmt.Sprintf("renders more than %d MiB", maxOutput>>20))

// limiter stops templates that run away. Go's templates can't be cancelled, so they run in a
// goroutine of their own, which ends at the next checkpoint.
type limiter struct {
	steps   int
	stopped atomic.Pointer[limitError]
}

func (l *limiter) stop(why limitError) { l.stopped.CompareAndSwap(nil, &why) }

func (l *limiter) checkpoint() string {
	if l.steps++; l.steps > maxSteps {
		l.stop(limitError(fmt.Sprintf("takes more than %d steps to render", maxSteps)))
	}
	if l.stopped.Load() != nil {
		runtime.Goexit() // an error would be wrapped once for each level of a runaway recursion
	}
	return ""
}

// reserve ends the run before one call makes something too large.
func (l *limiter) reserve(count, size int) {
	if float64(count)*float64(size) > maxOutput {
		l.stop(errTooLarge)
	}
	l.checkpoint()
}

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

func (l *limiter) functions() text.FuncMap {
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
	return text.FuncMap{
		checkpointName: l.checkpoint,
		tplTextName:    func(s string) string { return l.checkpoint() + addCheckpoints(s) },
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

func (l *limiter) run(render func() (map[string]string, error)) (map[string]string, error) {
	var outputs map[string]string
	err := errors.New("the template engine crashed")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		outputs, err = render()
	}()
	start, floor := time.Now(), memoryInUse()
	watch := time.NewTicker(20 * time.Millisecond)
	defer watch.Stop()
	for l.stopped.Load() == nil {
		select {
		case <-done:
			size := 0
			for _, output := range outputs {
				size += len(output)
			}
			if size > maxOutput {
				l.stop(errTooLarge)
			} else if l.stopped.Load() == nil {
				return outputs, err
			}
		case <-watch.C:
			if time.Since(start) > maxTime {
				l.stop(limitError(fmt.Sprintf("takes more than %v to render", maxTime)))
			} else if memoryInUse() > floor+maxMemory {
				// Garbage and the other renders count too, so look again without the garbage.
				if runtime.GC(); memoryInUse() > floor+maxMemory {
					l.stop(limitError(fmt.Sprintf("needs more than %d MiB to render", maxMemory>>20)))
				}
			}
		}
	}
	return nil, *l.stopped.Load()
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
