package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// The lab tells from the objects' status whether a controller has more to do, so a slow machine only makes it slower.
// Time counts only for a wait that may never end, and there the controllers must also have answered several times in between.
const (
	// lull is how long nothing must change before the next owner gets its turn.
	// It lets the watches of different kinds catch up.
	lull = 200 * time.Millisecond
	// pause takes the place of lull while something waits.
	pause = 4 * time.Second
	// The lab gives up on a wait once nothing has changed for this many rounds, and for this long.
	patientRounds = 3
	patience      = 20 * time.Second
	// hangPatience is for a sync or a deletion, which on a busy machine can run for a minute with no sign of life.
	hangPatience = 2 * time.Minute
	// silence is how long a busy owner may show no sign of life before it is woken again. It is longer than a health check.
	silence = time.Minute
	// busyLimit and maxRounds end a trial that never comes to rest.
	busyLimit = 20 * time.Minute
	maxRounds = 40
)

type activity int

const (
	idle activity = iota
	// waiting is for an object that waits for something which may never happen.
	waiting
	// busy is for an object on which a controller is sure to act.
	busy
)

// status is what an object's status means.
type status struct {
	activity activity
	// failure says why an owner fails, and hang what it is waiting for. Both count only once the trial is at rest.
	failure, hang string
	// progress is any text that changes while an owner gets on with its work, and not when it repeats itself.
	progress  string
	suspended bool
	// differs is set for an owner that has an object to apply.
	differs bool
	// applies holds the objects that an owner applies, and generatedBy the owner whose template made this one.
	applies     []outcome.ID
	generatedBy outcome.ID
	waitsFor    []outcome.ID
}

// read adds what Kubernetes' own controllers do to what the GitOps controller does.
func (t *Trial) read(o object) status {
	s := t.lab.controller.read(t, o)
	switch {
	case o.terminating():
		s.hang = strings.TrimSpace(fmt.Sprintf("terminating, with the finalizers %v %s", o.GetFinalizers(), s.failure))
		s.activity = max(s.activity, waiting)
		if o.GetKind() == "Namespace" && o.condition("NamespaceFinalizersRemaining").text("status") != "True" {
			s.activity = busy
		}
		if slices.Equal(o.GetFinalizers(), []string{"kubernetes.io/pvc-protection"}) {
			s.activity = busy // no pod can hold it
		}
	case finalStatus(o) != nil:
		s.activity = busy
	case t.isGarbage(o):
		s.activity = max(s.activity, waiting)
	}
	return s
}

// isGarbage reports whether an object has lost its owner, so that the garbage collector will delete it.
func (t *Trial) isGarbage(o object) bool {
	for _, reference := range o.GetOwnerReferences() {
		owner, found := t.view.get(newID(reference.Kind, o.GetNamespace(), reference.Name))
		if !found || owner.GetUID() != reference.UID {
			return true
		}
	}
	return false
}

// fingerprint changes whenever something has happened to a trial's objects, or an owner has got on with its work.
type fingerprint struct{ objects, progress string }

// survey returns the highest activity among the trial's objects, and their fingerprint.
func (t *Trial) survey() (activity, fingerprint) {
	var objects, progress strings.Builder
	highest := idle
	for _, o := range t.view.list() {
		s := t.read(o)
		highest = max(highest, s.activity)
		if !o.isHook() {
			fmt.Fprintln(&objects, o.GetUID(), o.terminating(), o.content(), s.failure != "")
			fmt.Fprintln(&progress, s.progress)
		}
	}
	return highest, fingerprint{objects.String(), progress.String()}
}

// run wakes some owners, and waits for what follows.
func (t *Trial) run(ctx context.Context, owners ...object) error {
	for _, owner := range owners {
		if err := t.lab.controller.wake(ctx, t.lab.cluster, owner); err != nil {
			return err
		}
	}
	return t.settle(ctx)
}

// remind wakes the owners that should be at work. Argo CD now and then misses a request, and its polling is off.
func (t *Trial) remind(ctx context.Context) error {
	for _, owner := range t.view.list(t.lab.controller.ownerKinds()...) {
		if t.read(owner).activity != busy {
			continue
		}
		if err := t.lab.controller.wake(ctx, t.lab.cluster, owner); err != nil {
			return err
		}
	}
	return nil
}

// settle returns when nothing is busy, and nothing has changed for a moment.
func (t *Trial) settle(ctx context.Context) error {
	limit := time.After(busyLimit)
	var last fingerprint
	var changedAt time.Time
	for wasBusy := true; ; {
		highest, state := t.survey()
		if wasBusy || state != last {
			last, changedAt = state, time.Now()
		}
		wasBusy = highest == busy
		var quiet <-chan time.Time
		switch highest {
		case idle:
			quiet = time.After(lull - time.Since(changedAt))
		case waiting:
			quiet = time.After(pause - time.Since(changedAt))
		}
		select {
		case <-t.view.changed:
		case <-quiet:
			return nil
		case <-time.After(silence):
			if err := t.remind(ctx); err != nil {
				return err
			}
		case <-limit:
			return fmt.Errorf("still busy after %v: %v", busyLimit, t.active())
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// converge runs rounds until one changes nothing, or if something still waits, until its patience ends.
func (t *Trial) converge(ctx context.Context) error {
	quietRounds, changedAt := 0, time.Now()
	_, before := t.survey()
	for range maxRounds {
		if err := t.lab.controller.round(ctx, t); err != nil {
			return err
		}
		highest, after := t.survey()
		if after != before || highest == busy {
			before, quietRounds, changedAt = after, 0, time.Now()
			continue
		}
		quietRounds++
		limit := patience
		if slices.ContainsFunc(t.view.list(), func(o object) bool { return t.read(o).hang != "" }) {
			limit = hangPatience
		}
		if highest == idle || (quietRounds >= patientRounds && time.Since(changedAt) >= limit) {
			return nil
		}
		if err := sleep(ctx, min(time.Duration(quietRounds)*pause, limit/4)); err != nil {
			return err
		}
	}
	return fmt.Errorf("still changing after %d rounds: %v", maxRounds, t.active())
}

// isComplete reports whether nothing is in trouble and every owner's objects exist. A first step then needs no more rounds.
func (t *Trial) isComplete() bool {
	for _, o := range t.view.list() {
		s := t.read(o)
		// A set lists its Applications only some time after it has created them.
		if s.activity != idle || s.troubled() || s.differs || o.GetKind() == applicationSet {
			return false
		}
		for _, id := range s.applies {
			if _, exists := t.view.get(id); !exists {
				return false
			}
		}
	}
	return true
}

func (t *Trial) active() []outcome.ID {
	var ids []outcome.ID
	for _, o := range t.view.list() {
		if t.read(o).activity != idle {
			ids = append(ids, o.id())
		}
	}
	return ids
}
