package diff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	jsonActions = [...]string{
		remove: "delete", replace: "delete", refuse: "update", orphan: "orphan", move: "move", update: "update", create: "create",
		rerun: "update", ignore: "", unknown: "",
	}
	jsonOutcomes = map[repograph.Outcome]string{
		repograph.Unknown: "unknown", repograph.Stuck: "stuck", repograph.Raced: "raced", repograph.Recreated: "recreated",
	}
)

// Records is a diff or a plan for other programs.
type Records struct {
	Changes []Record `json:"changes"`
	// Unknown holds what only one revision could render, and Ignored what the controller never applies.
	Unknown []Record `json:"unknown"`
	Ignored []Record `json:"ignored,omitempty"`
}

// Record is what happens to one object.
type Record struct {
	Action  string   `json:"action,omitempty"`
	Object  string   `json:"object"`
	Cluster string   `json:"cluster"`
	From    string   `json:"from"`
	To      string   `json:"to"`
	Outcome string   `json:"outcome,omitempty"`
	Cause   string   `json:"cause,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Fields  []string `json:"fields,omitempty"`
	// Replaces is the object whose generated name this one succeeds.
	Replaces string        `json:"replaces,omitempty"`
	Edits    []FieldRecord `json:"edits,omitempty"`
	Diff     string        `json:"diff,omitempty"`
}

// FieldRecord is one edit. Line is set for an edit within a string.
type FieldRecord struct {
	Field  string          `json:"field"`
	Line   int             `json:"line,omitempty"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Records returns one record for each step. With content, they also hold the values and the unified diff.
func (d *Diff) Records(withContent bool) Records {
	all := Records{Changes: []Record{}, Unknown: []Record{}}
	for _, s := range d.steps {
		record := d.record(s, withContent)
		also := func(a action) {
			record.Action = jsonActions[a]
			all.Changes = append(all.Changes, record)
		}
		switch {
		case s.action == unknown:
			all.Unknown = append(all.Unknown, record)
		case s.action == ignore:
			all.Ignored = append(all.Ignored, record)
		case s.action == refuse && s.before == nil:
			also(create)
		default:
			also(s.action)
			// A step with two sides has two records, so that a script that looks for either action finds it.
			if s.moves() && s.action != move {
				also(move)
			} else if s.action == replace && (s.fate == nil || s.fate.Refusal.At.Object == s.after) {
				also(update)
			}
		}
	}
	return all
}

func (d *Diff) record(s *step, withContent bool) Record {
	record := Record{Object: d.name(s.id), Cluster: s.id.Cluster, From: d.ownerName(s.before), To: d.ownerName(s.after), Reason: s.reason}
	switch {
	case s.action == refuse:
		record.Outcome = "refused"
	case s.mayStay():
		record.Outcome = jsonOutcomes[repograph.Raced]
	case s.fate != nil && s.fate.Outcome != repograph.Kept:
		record.Outcome = jsonOutcomes[s.fate.Outcome]
	case s.action == replace || s.action == rerun:
		record.Outcome = jsonOutcomes[repograph.Recreated]
	}
	if s.late != "" && record.Outcome == "" {
		record.Outcome, record.Reason = "late", cmp.Or(s.reason, s.late)
	}
	if s.cause != nil {
		record.Cause = d.name(s.cause.id)
	}
	if s.predecessor != nil {
		record.Replaces = d.name(s.predecessor.id)
	}
	for _, e := range s.edits() {
		field := mask.Untag(e.at.String(), nil)
		record.Fields = append(record.Fields, field)
		if before, after := e.values(); withContent {
			record.Edits = append(record.Edits, FieldRecord{field, e.firstLine, json.RawMessage(before), json.RawMessage(after)})
		}
	}
	record.Fields = slices.Compact(record.Fields)
	if old := s.old(); record.Fields == nil && old != nil && s.after != nil && old.Manifest.SecretDigest != s.after.Manifest.SecretDigest {
		record.Fields = []string{"data"} // a manifest need not keep the values
	}
	if c := s.compare; withContent && len(c().edits) > 0 {
		record.Diff = strings.Join(c().hunks(c().edits, true), "\n") + "\n"
	}
	return record
}
