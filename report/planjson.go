package report

import "github.com/gitopsvet/gitopsvet/repograph"

var (
	jsonActions  = [...]string{remove: "delete", replace: "delete", orphan: "orphan", move: "move", update: "update", create: "create", unknown: ""}
	jsonOutcomes = map[repograph.Outcome]string{
		repograph.Unknown: "unknown", repograph.Stuck: "stuck", repograph.Raced: "raced", repograph.Recreated: "recreated",
	}
)

type jsonPlan struct {
	Version int          `json:"version"`
	Changes []jsonChange `json:"changes"`
	Unknown []jsonChange `json:"unknown"`
	Gaps    []jsonGap    `json:"gaps"`
}

type jsonChange struct {
	Action  string   `json:"action,omitempty"`
	Object  string   `json:"object"`
	Cluster string   `json:"cluster"`
	From    string   `json:"from"`
	To      string   `json:"to"`
	Outcome string   `json:"outcome,omitempty"`
	Cause   string   `json:"cause,omitempty"`
	Fields  []string `json:"fields,omitempty"`
}

func (p *Plan) json() jsonPlan {
	document := jsonPlan{jsonVersion, []jsonChange{}, []jsonChange{}, each(p.gaps, newJSONGap)}
	for _, s := range p.steps {
		change := jsonChange{
			Action: jsonActions[s.action], Object: p.name(s.id), Cluster: s.id.Cluster,
			From: p.ownerName(s.before), To: p.ownerName(s.after),
			Fields: each(s.edits(), func(e fieldEdit) string { return e.path }),
		}
		if s.fate != nil {
			change.Outcome = jsonOutcomes[s.fate.Outcome]
		}
		if s.cause != nil {
			change.Cause = p.name(s.cause.id)
		}
		if s.action == unknown {
			document.Unknown = append(document.Unknown, change)
			continue
		}
		document.Changes = append(document.Changes, change)
		// An unsafe move is both, so that a script that looks for either action finds it.
		if s.action == replace && s.moves() {
			change.Action = jsonActions[move]
			document.Changes = append(document.Changes, change)
		}
	}
	return document
}

func (p *Plan) ownerName(object *repograph.Object) string {
	if owner := ownerOf(object); owner != nil {
		return p.name(owner.ID)
	}
	return ""
}
