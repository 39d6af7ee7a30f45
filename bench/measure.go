//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// work is one command to time.
type work struct {
	name, dir, cache string
	command          func(round int) []string
	// prepare runs before each round, untimed.
	prepare func(round int) error
}

// always is a command that is the same in every round.
func always(command ...string) func(int) []string {
	return func(int) []string { return command }
}

type sample struct{ wall, cpu, megabytes float64 }

func (w work) measure(round int) (sample, error) {
	if w.prepare != nil {
		if err := w.prepare(round); err != nil {
			return sample{}, err
		}
	}
	var stderr bytes.Buffer
	command := w.command(round)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = w.dir, &stderr
	cmd.Env = append(os.Environ(), "GITOPSVET_CACHE="+w.cache, "KUBECONFIG="+os.DevNull)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%v: %w: %s", command, err, stderr.Bytes())
	}
	wall, state := time.Since(start), cmd.ProcessState
	megabytes := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1000
	if runtime.GOOS == "darwin" { // it counts bytes
		megabytes /= 1000
	}
	return sample{wall.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), megabytes}, nil
}

// compare runs a group's commands in turn, so that a busy moment slows them all, and prints the medians.
func compare(group []work) error {
	samples := make([][]sample, len(group))
	for round := range *rounds {
		for i, w := range group {
			s, err := w.measure(round)
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], s)
		}
	}
	first := median(samples[0], func(s sample) float64 { return s.wall })
	for i, w := range group {
		wall := median(samples[i], func(s sample) float64 { return s.wall })
		ratio := fmt.Sprintf("%.1f times as long", wall/first)
		if i == 0 {
			ratio = ""
		} else if wall < first {
			ratio = fmt.Sprintf("%.1f times faster", first/wall)
		}
		fmt.Printf("| %s | %.2f | %.2f | %.0f | %s |\n", w.name, wall,
			median(samples[i], func(s sample) float64 { return s.cpu }), median(samples[i], func(s sample) float64 { return s.megabytes }), ratio)
	}
	return nil
}

func median(samples []sample, of func(sample) float64) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = of(s)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
