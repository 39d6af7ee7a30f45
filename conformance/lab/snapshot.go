package lab

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// snapshot is the state of a trial's objects at rest, under the scenario's own names.
type snapshot map[outcome.ID]state

type state struct {
	uid, content string
	status
}

func (t *Trial) snapshot() snapshot {
	plain := func(id outcome.ID) outcome.ID { return outcome.ID(t.dropSuffix(string(id))) }
	all := snapshot{}
	for _, o := range t.view.list() {
		if o.isHook() || o.GetKind() == "HelmChart" { // a HelmChart is helm-controller's own, and in no repository
			continue
		}
		s := t.read(o)
		s.failure, s.hang, s.generatedBy = t.dropSuffix(s.failure), t.dropSuffix(s.hang), plain(s.generatedBy)
		for _, ids := range [][]outcome.ID{s.applies, s.waitsFor} {
			for i := range ids {
				ids[i] = plain(ids[i])
			}
		}
		all[plain(o.id())] = state{string(o.GetUID()), o.content(), s}
	}
	return all
}

func (s snapshot) ids() []outcome.ID { return slices.Sorted(maps.Keys(s)) }

// difference returns what happened between two snapshots.
func difference(before, after snapshot) outcome.Outcome {
	var o outcome.Outcome
	for _, id := range before.ids() {
		was := before[id]
		switch is, exists := after[id]; {
		case !exists:
			o.Deleted = append(o.Deleted, id)
		case is.uid != was.uid:
			o.Recreated = append(o.Recreated, id)
		case is.content != was.content:
			o.Changed = append(o.Changed, id)
		default:
			o.Kept = append(o.Kept, id)
		}
		if was.troubled() {
			o.TroubledBefore = append(o.TroubledBefore, id)
		}
	}
	owners := map[outcome.ID]int{}
	for _, id := range after.ids() {
		is := after[id]
		if _, existed := before[id]; !existed {
			o.Created = append(o.Created, id)
		}
		if is.suspended {
			o.Suspended = append(o.Suspended, id)
		}
		if is.troubled() {
			o.Troubles = append(o.Troubles, is.trouble(id))
		}
		for _, applied := range is.applies {
			if owners[applied]++; owners[applied] == 2 {
				o.Shared = append(o.Shared, applied)
			}
		}
	}
	slices.Sort(o.Shared)
	return o
}

func (s status) troubled() bool { return s.failure != "" || s.hang != "" }

func (s status) trouble(id outcome.ID) outcome.Trouble {
	involves := slices.Clone(s.applies)
	if s.generatedBy != "" {
		involves = append(involves, s.generatedBy)
	}
	return outcome.Trouble{
		Object: id, Hangs: s.hang != "", Message: tidy(cmp.Or(s.hang, s.failure)),
		Involves: slices.Sorted(slices.Values(involves)), WaitsFor: slices.Sorted(slices.Values(s.waitsFor)),
	}
}

// incidental matches the parts of a message that differ from run to run, or that only wrap another message.
var incidental = regexp.MustCompile(strings.Join([]string{
	`\S*gitopsvet-lab-\d+/tmp/[^/\s]*/?`, `/dev/shm/\d+`, ` ?\(retried \d+ times\)\.?`, `Failed last sync attempt to \[\w*\]: `,
	`127\.0\.0\.1:\d+`, `\b[0-9a-f]{40}\b`, `\bpvc-[0-9a-f-]{36}\b`,
	`after [\d.]+m?s`, `rpc error: code = \w+ desc = `, `Manifest generation error \(cached\): `,
	`Failed to load target state: failed to generate manifest for source 1 of 1: `,
	`one or more (objects failed to apply|synchronization tasks completed unsuccessfully), reason: `,
	`error when patching "[^"]*": `,
}, "|"))

// tidy makes a controller's message short, and the same in each run.
func tidy(message string) string {
	const limit = 160
	letters := []rune(strings.Join(strings.Fields(incidental.ReplaceAllString(message, "")), " "))
	if len(letters) > limit {
		return string(letters[:limit]) + "..."
	}
	return string(letters)
}
