package main

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// seedsPerLab bounds what piles up in one cluster, since a trial leaves its workloads behind.
const seedsPerLab = 75

// recorder adds records to a file.
type recorder struct {
	controller scenario.Controller
	file       string
	jobs       int

	mu      sync.Mutex
	records []outcome.Record
	// failures holds the errors of the seeds that could not be recorded.
	failures []error
}

func recordCommand() *cobra.Command {
	r := &recorder{}
	cmd := &cobra.Command{
		Use:     "record CONTROLLER SEEDS FILE",
		Short:   "Replay some seeds on the real controller, and add the outcomes that the file lacks",
		Args:    cobra.ExactArgs(3),
		PreRunE: isolate,
		RunE: func(cmd *cobra.Command, args []string) error {
			controller, seeds, err := parseSeeds(args[0], args[1])
			if err != nil {
				return err
			}
			r.controller, r.file = controller, args[2]
			return r.run(cmd.Context(), seeds)
		},
	}
	cmd.Flags().IntVar(&r.jobs, "jobs", 6, "how many seeds to replay at once")
	return cmd
}

func (r *recorder) run(ctx context.Context, seeds []int) error {
	var err error
	if r.records, err = outcome.ReadRecords(r.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.records = slices.DeleteFunc(r.records, func(record outcome.Record) bool {
		return record.Digest != draw.Draw(record.Controller, record.Seed).Digest()
	})
	for _, record := range r.records {
		if record.Controller == r.controller {
			seeds = slices.DeleteFunc(seeds, func(seed int) bool { return seed == record.Seed })
		}
	}
	for batch := range slices.Chunk(seeds, seedsPerLab) {
		if err := r.recordBatch(ctx, batch); err != nil {
			return err
		}
	}
	return errors.Join(r.failures...)
}

func (r *recorder) recordBatch(ctx context.Context, seeds []int) error {
	l, err := lab.Start(ctx, r.controller)
	if err != nil {
		return err
	}
	defer l.Close()
	var group errgroup.Group
	group.SetLimit(r.jobs)
	for _, seed := range seeds {
		group.Go(func() error {
			record, err := l.Record(ctx, seed)
			r.mu.Lock()
			defer r.mu.Unlock()
			if l.Err() != nil {
				return l.Err()
			}
			if err != nil {
				log.Print(err)
				r.failures = append(r.failures, err)
				return nil
			}
			log.Printf("recorded %s seed %d", r.controller, seed)
			r.records = append(r.records, record)
			return outcome.WriteRecords(r.file, r.records)
		})
	}
	return group.Wait()
}
