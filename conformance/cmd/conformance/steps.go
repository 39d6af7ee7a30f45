package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
	"github.com/gitopsvet/gitopsvet/conformance/steps"
)

// stepper splits the changes of some seeds, and merges the steps in a lab.
type stepper struct {
	pairing
	jobs   int
	dryRun bool

	mu sync.Mutex
	// lostWhole counts the changes that lose a claim when merged whole, and kept those of them whose steps lose none.
	lostWhole, kept, confirmed, unconfirmed int
}

// stepsReport is one line of the output.
type stepsReport struct {
	Seed   int      `json:"seed"`
	Titles []string `json:"titles"`
	Faults []string `json:"faults,omitempty"`
	*steps.Trial
}

func stepsCommand() *cobra.Command {
	s := &stepper{}
	cmd := &cobra.Command{
		Use:     "steps GITOPSVET CONTROLLER SEEDS",
		Short:   "Split each change that puts a claim at risk, and merge it whole and step by step on the real controller",
		Args:    cobra.ExactArgs(3),
		PreRunE: isolate,
		RunE: func(cmd *cobra.Command, args []string) error {
			seeds, err := s.parse(args)
			if err != nil {
				return err
			}
			return s.run(cmd.Context(), seeds)
		},
	}
	cmd.Flags().IntVar(&s.jobs, "jobs", 2, "how many seeds to try at once")
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "only split the changes and check each step, with no cluster")
	return cmd
}

// splitSeed is a drawn change with its steps.
type splitSeed struct {
	seed  int
	whole *scenario.Scenario
	plan  steps.Plan
}

func (s *stepper) run(ctx context.Context, seeds []int) error {
	var found []splitSeed
	atRisk := 0
	for _, seed := range seeds {
		whole := draw.Draw(s.controller, seed).Scenario
		plan, err := steps.Split(ctx, s.binary, whole)
		if err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
		if len(plan.ClaimsAtRisk()) == 0 {
			continue
		}
		if atRisk++; len(plan.Steps) > 0 && s.dryRun {
			s.report(splitSeed{seed, whole, plan}, nil)
		} else if len(plan.Steps) > 0 {
			found = append(found, splitSeed{seed, whole, plan})
		}
	}
	log.Printf("%d of %d changes have an error about a claim", atRisk, len(seeds))
	// A seed takes about twice the trials that recording it does.
	for batch := range slices.Chunk(found, seedsPerLab/2) {
		if err := s.tryBatch(ctx, batch); err != nil {
			return err
		}
	}
	if s.dryRun {
		return nil
	}
	log.Printf("%d get steps, %d of those lose a claim when merged whole, and %d of those keep every claim step by step", len(found), s.lostWhole, s.kept)
	log.Printf("%d confirm commands print what they should, and %d do not", s.confirmed, s.unconfirmed)
	if s.kept < s.lostWhole {
		return errors.New("some steps lose a claim")
	}
	return nil
}

func (s *stepper) tryBatch(ctx context.Context, batch []splitSeed) error {
	l, err := lab.Start(ctx, s.controller)
	if err != nil {
		return err
	}
	defer l.Close()
	var group errgroup.Group
	group.SetLimit(s.jobs)
	for _, one := range batch {
		group.Go(func() error {
			if trial, err := steps.Try(ctx, l, one.whole, one.plan); err != nil {
				log.Printf("seed %d is left out: %v", one.seed, err)
			} else {
				s.report(one, &trial)
			}
			return l.Err()
		})
	}
	return group.Wait()
}

func (s *stepper) report(one splitSeed, trial *steps.Trial) {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := stepsReport{Seed: one.seed, Faults: one.plan.Faults, Trial: trial}
	for _, step := range one.plan.Steps {
		line.Titles = append(line.Titles, step.Title)
	}
	_ = json.NewEncoder(os.Stdout).Encode(line) // the totals follow on stderr either way
	if trial == nil || len(trial.LostWhole) == 0 {
		return
	}
	s.lostWhole, s.confirmed, s.unconfirmed = s.lostWhole+1, s.confirmed+trial.Confirmed, s.unconfirmed+len(trial.Unconfirmed)
	if len(trial.Losses) == 0 {
		s.kept++
	}
}
