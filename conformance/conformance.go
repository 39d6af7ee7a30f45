// Package conformance tests gitopsvet against real controllers on random changes. See README.md.
package conformance

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/conformance/compare"
	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// Result is a record with gitopsvet's answer to the same change.
type Result struct {
	outcome.Record
	Case   draw.Case
	Answer compare.Answer
	compare.Verdict
}

// Judge compares a gitopsvet binary with some records.
func Judge(ctx context.Context, binary string, records []outcome.Record) ([]Result, error) {
	results := make([]Result, len(records))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, record := range records {
		group.Go(func() error {
			c := draw.Draw(record.Controller, record.Seed)
			if c.Digest() != record.Digest {
				return fmt.Errorf("%s seed %d now draws another case than the one recorded: record it again",
					record.Controller, record.Seed)
			}
			answer, err := compare.Ask(ctx, binary, c.Scenario)
			if err != nil {
				return fmt.Errorf("%s seed %d: %w", record.Controller, record.Seed, err)
			}
			results[i] = Result{record, c, answer, compare.Compare(answer, record.Trials)}
			return nil
		})
	}
	return results, group.Wait()
}

// Build returns the binary that the tests judge: the one that $GITOPSVET names, or else the project's, which it builds in dir.
func Build(ctx context.Context, project, dir string) (string, error) {
	if binary := os.Getenv("GITOPSVET"); binary != "" {
		return binary, nil
	}
	binary := filepath.Join(dir, "gitopsvet")
	build := exec.CommandContext(ctx, "go", "-C", project, "build", "-o", binary, "./cmd/gitopsvet")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return binary, nil
}
