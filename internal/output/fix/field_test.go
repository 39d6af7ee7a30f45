package fix

import (
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
)

func TestEditFieldKeepsEveryOtherByte(t *testing.T) {
	set := manifest.FieldEdit{Field: "spec.prune", Value: false}
	inItem := manifest.FieldEdit{Field: "sources[1].helm.name", Value: "db"}
	drop := manifest.FieldEdit{Operation: manifest.Drop, Field: "m.list", Value: "x"}
	add := manifest.FieldEdit{Operation: manifest.Append, Field: "list", Value: manifest.Fields{"patch": "a\nb"}}
	omit := manifest.FieldEdit{Operation: manifest.Omit}
	const refused = "refused"
	for name, test := range map[string]struct {
		edit       manifest.FieldEdit
		from, want string
	}{
		"a boolean":              {set, "spec:\n    prune: true # why\n", "spec:\n    prune: false # why\n"},
		"beside a merge key":     {set, "a: &a {prune: true}\nspec: {<<: *a}\n", "a: &a {prune: true}\nspec: {prune: false, <<: *a}\n"},
		"in a shared mapping":    {set, "spec: &a {prune: true}\nb: *a\n", refused},
		"JSON":                   {set, `{"spec": {"a": 1}}`, `{"spec": {"prune": false, "a": 1}}`},
		"in an item":             {inItem, "sources:\n- a: b\n- chart: c\n", "sources:\n- a: b\n- chart: c\n  helm:\n    name: db\n"},
		"in a missing item":      {inItem, "sources:\n- a: b\n", refused},
		"the only item":          {drop, "m:\n  list:\n  - x\n  a: b\n", "m:\n  a: b\n"},
		"the last line":          {drop, "m:\n  a: b\n  list:\n    - 'x'", "m:\n  a: b"},
		"with comments":          {drop, "m:\n  list: # one\n    # two\n    - x # three\n  a: b\n", "m:\n  # one\n    # two\n    # three\n  a: b\n"},
		"one of two":             {drop, "m:\n  list:\n    - x\n    - y\n", "m:\n  list:\n    - y\n"},
		"first in flow":          {drop, "m: {list: [x, y]}\n", "m: {list: [y]}\n"},
		"last in flow":           {drop, "m: {list: [y, \"x\"]}\n", "m: {list: [y]}\n"},
		"only in flow":           {drop, "m: {list: [x], a: b}\n", "m: {a: b}\n"},
		"a flow list in a block": {drop, "m:\n  a: b\n  list: [x]\n", "m:\n  a: b\n"},
		"to a list":              {add, "list:\n- a: |\n    text\n# next\nb: c\n", "list:\n- a: |\n    text\n- patch: |-\n    a\n    b\n# next\nb: c\n"},
		"to a flow list":         {add, "list: [']', [a], ]\n", `list: [']', [a], {"patch":"a\nb"}, ]` + "\n"},
		"to no list":             {add, "other:\n- a", "other:\n- a\nlist:\n  - patch: |-\n      a\n      b"},
		"to an alias":            {add, "a: &a [b]\nlist: *a\n", refused},
		"a document":             {omit, "# mine\na:\n- b\n---\nc: d\n", "# mine\n# An object is left out here, for one step of a change.\n---\nc: d\n"},
	} {
		for _, saved := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n")} {
			got, err := EditField([]byte(saved.Replace(test.from)), Document{}, test.edit)
			if err != nil {
				got = []byte(refused)
			}
			if want := saved.Replace(test.want); string(got) != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestATemplateIsEditedOnlyWhereItIsPlain(t *testing.T) {
	const template = "{{- if .Values.on }}\nname: {{ .Values.name }}\nspec:\n  path: \"{{ .Values.path }}\"\n  prune: true\n{{- end }}\n"
	at := Document{Line: 2, Column: 1, InTemplate: true}
	got, err := EditField([]byte(template), at, manifest.FieldEdit{Field: "spec.prune", Value: false})
	if want := strings.Replace(template, "true", "false", 1); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := EditField([]byte(template), at, manifest.FieldEdit{Field: "spec.path", Value: "a"}); err == nil {
		t.Errorf("it replaced an action: %q", got)
	}
}

func TestThePatchOfANewFileShowsNoSecret(t *testing.T) {
	patch, err := File{Path: "f", NewMode: "100644", After: []byte("kind: Secret\nstringData:\n  key: hunter2\n")}.Patch()
	if err == nil {
		t.Errorf("got %s", patch)
	}
}
