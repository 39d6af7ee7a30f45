package lab

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsvet/gitopsvet/conformance/draw"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Orders returns the orders in which a drawn case is replayed. Most Flux cases have one source, and then the two orders
// are two runs of the same race.
func (l *Lab) Orders() []outcome.Order {
	if l.name == scenario.Flux {
		return []outcome.Order{outcome.Down, outcome.Up}
	}
	return []outcome.Order{outcome.Together, outcome.Down, outcome.Up}
}

// Record replays the case of a seed in each order.
func (l *Lab) Record(ctx context.Context, seed int) (outcome.Record, error) {
	s := draw.Draw(l.name, seed).Scenario
	trials, err := l.Replay(ctx, s, l.Orders())
	if err != nil {
		return outcome.Record{}, fmt.Errorf("%s seed %d: %w", l.name, seed, err)
	}
	return outcome.Record{Controller: l.name, Seed: seed, Digest: s.Digest(), Versions: l.Versions, Trials: trials}, nil
}

// Replay runs a trial for each order, all at once, and returns the outcomes of the scenario's last step.
func (l *Lab) Replay(ctx context.Context, s *scenario.Scenario, orders []outcome.Order) (outcome.Trials, error) {
	outcomes := make([]outcome.Outcome, len(orders))
	var group errgroup.Group
	for i, order := range orders {
		group.Go(func() (err error) {
			outcomes[i], err = l.replayOnce(ctx, s, order)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var trials outcome.Trials
	for i, order := range orders {
		trials = trials.With(order, outcomes[i])
	}
	return trials, nil
}

func (l *Lab) replayOnce(ctx context.Context, s *scenario.Scenario, order outcome.Order) (outcome.Outcome, error) {
	t, err := l.Begin(ctx, s)
	if err != nil {
		return outcome.Outcome{}, err
	}
	defer t.End(ctx)
	for step := range len(s.Steps) - 1 {
		o, err := t.Merge(ctx, outcome.Together)
		if err != nil {
			return outcome.Outcome{}, err
		}
		if step == 0 && len(o.Troubles) > 0 {
			return outcome.Outcome{}, fmt.Errorf("the first step must be healthy, but %s", o.Troubles[0])
		}
	}
	return t.Merge(ctx, order)
}
