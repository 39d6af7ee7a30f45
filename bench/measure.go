//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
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

// fromEmptyCache runs the command once, untimed, and so leaves the cache with only what that stores.
func (w work) fromEmptyCache(round int) error {
	if err := os.RemoveAll(w.cache); err != nil {
		return err
	}
	_, err := w.measure(round)
	return err
}

// compare runs a group's commands in turn, so that a busy moment slows them all. It prints the sums of
// their times over all rounds, and the most memory that any round took.
func compare(group []work) error {
	totals := make([]sample, len(group))
	for round := range *rounds {
		for i, w := range group {
			s, err := w.measure(round)
			if err != nil {
				return err
			}
			totals[i] = sample{totals[i].wall + s.wall, totals[i].cpu + s.cpu, max(totals[i].megabytes, s.megabytes)}
		}
	}
	first := totals[0].wall
	for i, total := range totals {
		ratio := fmt.Sprintf("%.1f times as long", total.wall/first)
		if i == 0 {
			ratio = ""
		} else if total.wall < first {
			ratio = fmt.Sprintf("%.1f times faster", first/total.wall)
		}
		fmt.Printf("| %s | %.2f | %.2f | %.0f | %s |\n", group[i].name, total.wall, total.cpu, total.megabytes, ratio)
	}
	return nil
}
