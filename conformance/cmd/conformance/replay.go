package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"mvdan.cc/sh/v3/shell"

	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// replayer replays any sequence of commits, and reports on each.
type replayer struct {
	orders, names, kubectl []string
	root                   string
	asJSON                 bool
}

// stepReport is what one commit did in one order.
type stepReport struct {
	Order outcome.Order `json:"order"`
	Step  int           `json:"step"`
	outcome.Outcome
	Kubectl []kubectlReport `json:"kubectl,omitempty"`
}

type kubectlReport struct {
	Command string `json:"command"`
	Output  string `json:"output"`
	Failed  bool   `json:"failed,omitempty"`
}

func replayCommand() *cobra.Command {
	r := &replayer{}
	cmd := &cobra.Command{
		Use:     "replay FILE.txtar | REPOSITORY REVISION...",
		Short:   "Merge some commits one by one on the real controller, and say which objects each kept and lost",
		Args:    cobra.MinimumNArgs(1),
		PreRunE: isolate,
		RunE:    func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&r.orders, "order", []string{"together"}, "one trial for each of these `orders`: together, down or up")
	flags.StringSliceVar(&r.names, "names", nil,
		"`words` of which each object's name or namespace holds one, so that the trials can share a lab")
	flags.StringVar(&r.root, "root", "", "the `file` that a person applies (default: the first gotk-sync.yaml or root.yaml)")
	flags.StringArrayVar(&r.kubectl, "kubectl", nil,
		"run a read-only `command` after a step, as in '2:kubectl get ns'; repeats")
	flags.BoolVar(&r.asJSON, "json", false, "print a line of JSON for each step of each trial")
	return cmd
}

func readScenario(ctx context.Context, path string, revisions []string) (*scenario.Scenario, error) {
	if len(revisions) > 0 {
		return scenario.ReadRepository(ctx, path, revisions)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(text)
}

func (r *replayer) run(ctx context.Context, path string, revisions []string) error {
	s, err := readScenario(ctx, path, revisions)
	if err != nil {
		return err
	}
	s.Root, s.Names = r.root, append(s.Names, r.names...)
	_, controller, err := s.FindRoot()
	if err != nil {
		return err
	}
	var shared *lab.Lab
	group, groupCtx := errgroup.WithContext(ctx)
	if len(s.Names) == 0 {
		group.SetLimit(1)
	} else {
		if shared, err = lab.Start(ctx, controller); err != nil {
			return err
		}
		defer shared.Close()
	}
	reports := make([][]stepReport, len(r.orders))
	for i, order := range r.orders {
		group.Go(func() (err error) {
			l := shared
			if l == nil {
				if l, err = lab.Start(groupCtx, controller); err != nil {
					return err
				}
				defer l.Close()
			}
			reports[i], err = r.trial(groupCtx, l, s, outcome.Order(order))
			return err
		})
	}
	err = group.Wait()
	for _, steps := range reports {
		for _, step := range steps {
			err = errors.Join(err, r.print(step))
		}
	}
	return err
}

func (r *replayer) trial(ctx context.Context, l *lab.Lab, s *scenario.Scenario, order outcome.Order) ([]stepReport, error) {
	trial, err := l.Begin(ctx, s)
	if err != nil {
		return nil, err
	}
	defer trial.End(ctx)
	var reports []stepReport
	for step := 1; step <= len(s.Steps); step++ {
		report := stepReport{Order: order, Step: step}
		if report.Outcome, err = trial.Merge(ctx, order); err != nil {
			return reports, err
		}
		for _, flag := range r.kubectl {
			command, isDue := strings.CutPrefix(flag, fmt.Sprint(step, ":"))
			if !isDue {
				continue
			}
			words, err := shell.Fields(strings.TrimPrefix(command, "kubectl "), func(string) string { return "" })
			if err != nil {
				return reports, fmt.Errorf("%s: %w", command, err)
			}
			output, err := trial.Kubectl(ctx, words...)
			report.Kubectl = append(report.Kubectl, kubectlReport{command, output, err != nil})
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func (r *replayer) print(step stepReport) error {
	if r.asJSON {
		return json.NewEncoder(os.Stdout).Encode(step)
	}
	fmt.Printf("%s, step %d: %d created, %d kept their UID; %s\n",
		step.Order, step.Step, len(step.Created), len(step.Kept)+len(step.Changed), step.Summary())
	for _, run := range step.Kubectl {
		fmt.Printf("$ %s\n%s\n", run.Command, strings.TrimSuffix(run.Output, "\n"))
	}
	return nil
}
