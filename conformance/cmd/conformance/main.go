// Command conformance draws random changes, replays them on real controllers, and compares gitopsvet with what happened.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root := &cobra.Command{Use: "conformance", Short: "Test gitopsvet against real controllers", SilenceUsage: true}
	root.AddCommand(drawCommand(), recordCommand(), compareCommand(), shrinkCommand(), replayCommand(), stepsCommand())
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

// isolate is the first step of each command that starts a lab.
func isolate(cmd *cobra.Command, _ []string) error { return lab.Isolate(cmd.Context()) }

// pairing is a gitopsvet binary, and the controller that it is held against.
type pairing struct {
	binary     string
	controller scenario.Controller
}

// parse reads the arguments GITOPSVET CONTROLLER SEEDS.
func (p *pairing) parse(args []string) (seeds []int, err error) {
	if p.controller, seeds, err = parseSeeds(args[1], args[2]); err != nil {
		return nil, err
	}
	p.binary, err = findProgram(args[0])
	return seeds, err
}

// parseSeeds reads a controller's name and a list such as 1-100,205.
func parseSeeds(name, list string) (scenario.Controller, []int, error) {
	controller := scenario.Controller(name)
	if controller != scenario.ArgoCD && controller != scenario.Flux {
		return "", nil, fmt.Errorf("the controller is argocd or flux, not %q", name)
	}
	var seeds []int
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last < first {
			return "", nil, fmt.Errorf("%q is neither a seed nor a range such as 1-100", item)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	return controller, seeds, nil
}
