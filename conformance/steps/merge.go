package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"mvdan.cc/sh/v3/shell"

	"github.com/gitopsvet/gitopsvet/conformance/lab"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Trial is what became of one change on a real controller.
type Trial struct {
	// LostWhole holds the claims that lost their UID when the change merged whole. If there are none, nothing more was tried.
	LostWhole []outcome.ID `json:"lostWhole,omitempty"`
	// Confirmed counts the confirm commands that printed what they should, over all orders.
	Confirmed int `json:"confirmed"`
	// Losses says which claims lost their UID on the way through the steps.
	Losses []string `json:"losses,omitempty"`
	// Unconfirmed says which confirm commands printed something else, or the right thing too early.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Troubles says what fails or hangs after the last step, and did not before the first.
	Troubles []string `json:"troubles,omitempty"`
}

// Try merges a change whole until an order loses a claim, and then step by step in every order.
func Try(ctx context.Context, l *lab.Lab, whole *scenario.Scenario, plan Plan) (Trial, error) {
	var result Trial
	for _, order := range slices.Backward(l.Orders()) {
		trials, err := l.Replay(ctx, whole, []outcome.Order{order})
		if err != nil {
			return result, err
		}
		if result.LostWhole = claims(trials[0].Lost()); len(result.LostWhole) > 0 {
			break
		}
	}
	if len(result.LostWhole) == 0 {
		return result, nil
	}
	results := make([]Trial, len(l.Orders()))
	var group errgroup.Group
	for i, order := range l.Orders() {
		group.Go(func() error { return results[i].merge(ctx, l, plan, order) })
	}
	err := group.Wait()
	for _, one := range results {
		result.Confirmed += one.Confirmed
		result.Losses, result.Unconfirmed = append(result.Losses, one.Losses...), append(result.Unconfirmed, one.Unconfirmed...)
		result.Troubles = append(result.Troubles, one.Troubles...)
	}
	return result, err
}

func claims(ids []outcome.ID) []outcome.ID {
	return slices.DeleteFunc(ids, func(id outcome.ID) bool { return id.Kind() != "PersistentVolumeClaim" })
}

func (r *Trial) merge(ctx context.Context, l *lab.Lab, plan Plan, order outcome.Order) error {
	trial, err := l.Begin(ctx, plan.Scenario)
	if err != nil {
		return err
	}
	defer trial.End(ctx)
	var deployed, last outcome.Outcome
	for range len(plan.Scenario.Steps) - len(plan.Steps) {
		if deployed, err = trial.Merge(ctx, outcome.Together); err != nil {
			return err
		}
	}
	for i, step := range plan.Steps {
		where := fmt.Sprintf("%s, step %d: ", order, i+1)
		if step.Confirm != "" && confirm(ctx, trial, step.Confirm) == step.Expect {
			r.Unconfirmed = append(r.Unconfirmed, where+step.Confirm+" holds before the merge")
		}
		if last, err = trial.Merge(ctx, order); err != nil {
			return err
		}
		for _, claim := range claims(last.Lost()) {
			r.Losses = append(r.Losses, where+string(claim))
		}
		if step.Confirm == "" {
			continue
		}
		if got := confirm(ctx, trial, step.Confirm); got == step.Expect {
			r.Confirmed++
		} else {
			r.Unconfirmed = append(r.Unconfirmed, fmt.Sprintf("%s%s prints %q, not %q", where, step.Confirm, got, step.Expect))
		}
	}
	for _, trouble := range last.Troubles {
		if deployed.Trouble(trouble.Object) == nil {
			r.Troubles = append(r.Troubles, fmt.Sprintf("%s: %s", order, trouble))
		}
	}
	return nil
}

// confirm runs the kubectl commands of a step, and returns what they print, or the error.
func confirm(ctx context.Context, trial *lab.Trial, commands string) string {
	var printed strings.Builder
	for command := range strings.SplitSeq(commands, " && ") {
		words, err := shell.Fields(strings.TrimPrefix(command, "kubectl "), func(string) string { return "" })
		if err != nil {
			return err.Error()
		}
		output, err := trial.Kubectl(ctx, words...)
		if printed.WriteString(output); err != nil {
			return printed.String() + err.Error()
		}
	}
	return strings.TrimSuffix(printed.String(), "\n")
}
