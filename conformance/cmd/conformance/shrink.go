package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/conformance"
	"github.com/gitopsvet/gitopsvet/conformance/compare"
	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
	"github.com/gitopsvet/gitopsvet/conformance/shrink"
)

// shrinker writes small cases on which a binary and a lab disagree.
type shrinker struct {
	pairing
	lab *lab.Lab
	out string
}

func shrinkCommand() *cobra.Command {
	var jobs int
	s := &shrinker{}
	cmd := &cobra.Command{
		Use:     "shrink GITOPSVET CONTROLLER SEEDS",
		Short:   "For each seed, write a small case that shows its worst difference, as CONTROLLER-SEED-KIND.txtar",
		Args:    cobra.ExactArgs(3),
		PreRunE: isolate,
		RunE: func(cmd *cobra.Command, args []string) error {
			seeds, err := s.parse(args)
			if err != nil {
				return err
			}
			if s.lab, err = lab.Start(cmd.Context(), s.controller); err != nil {
				return err
			}
			defer s.lab.Close()
			failures := make([]error, len(seeds))
			var group errgroup.Group
			group.SetLimit(jobs)
			for i, seed := range seeds {
				group.Go(func() error {
					if err := s.shrink(cmd.Context(), seed); err != nil {
						failures[i] = fmt.Errorf("seed %d: %w", seed, err)
					}
					return nil
				})
			}
			return errors.Join(group.Wait(), errors.Join(failures...))
		},
	}
	cmd.Flags().StringVar(&s.out, "out", ".", "the `folder` to write to")
	cmd.Flags().IntVar(&jobs, "jobs", 12, "how many seeds to shrink at once")
	return cmd
}

// needAllOrders holds the kinds of difference that no single trial can show.
var needAllOrders = []compare.Kind{compare.FalseError, compare.FalseDeletion, compare.RaceCalledCertain, compare.FalseRefusal}

// replayed is what a lab did with a scenario, and where the binary differs from that.
type replayed struct {
	trials outcome.Trials
	compare.Verdict
}

func (s *shrinker) try(ctx context.Context, c *scenario.Scenario, orders []outcome.Order) (replayed, error) {
	answer, err := compare.Ask(ctx, s.binary, c)
	if err != nil {
		return replayed{}, err
	}
	trials, err := s.lab.Replay(ctx, c, orders)
	if err != nil {
		return replayed{}, err
	}
	return replayed{trials, compare.Compare(answer, trials)}, nil
}

func (s *shrinker) shrink(ctx context.Context, seed int) error {
	orders := s.lab.Orders()
	var last replayed
	for attempt := 0; len(last.Differences) == 0; attempt++ { // a race does not show each time
		if attempt == 3 {
			return errors.New("gitopsvet agrees with three replays")
		}
		var err error
		if last, err = s.try(ctx, draw.Draw(s.controller, seed).Scenario, orders); err != nil {
			return err
		}
	}
	worst := last.Differences[0]
	if !slices.Contains(needAllOrders, worst.Kind) {
		orders = worst.Orders[len(worst.Orders)-1:]
	}
	small, err := shrink.Shrink(s.controller, seed, func(candidate *scenario.Scenario) (bool, error) {
		found, err := s.try(ctx, candidate, orders)
		holds := slices.ContainsFunc(found.Differences, func(d compare.Difference) bool {
			return d.Kind == worst.Kind && d.Object.Kind() == worst.Object.Kind()
		})
		if holds {
			last = found
		}
		return holds, err
	})
	if err != nil {
		return err
	}
	for _, difference := range last.Differences {
		small.Comment += fmt.Sprintf("Differs: %s\n", difference)
	}
	small.Comment += "\n" + conformance.Observed(s.lab.Versions, last.trials)
	file := filepath.Join(s.out, fmt.Sprintf("%s-%d-%s.txtar", s.controller, seed, worst.Kind))
	log.Printf("writing %s", file)
	return os.WriteFile(file, small.Txtar(), 0o600)
}
