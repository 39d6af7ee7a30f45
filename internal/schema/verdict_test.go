package schema

import (
	"fmt"
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestJudge(t *testing.T) {
	methods := []repograph.ApplyMethod{
		repograph.ClientSideApply, repograph.ServerSideApply, repograph.NormalizedServerSideApply, repograph.ServerSideInstall, repograph.NeverApplied,
	}
	for name, c := range map[string]struct {
		problem Problem
		source  Source
		kind    string
		// want has a verdict for each of the methods.
		want []Verdict
	}{
		"bad value":         {Problem{}, BuiltIn, "Service", []Verdict{Refused, Refused, Refused, Refused, Accepted}},
		"broken rule":       {Problem{Kind: BrokenRule}, Bundled, "Bucket", []Verdict{Refused, Refused, Refused, Refused, Accepted}},
		"unknown, built in": {Problem{Kind: UnknownField}, BuiltIn, "Service", []Verdict{Dropped, Refused, Dropped, MayBeRefused, Accepted}},
		"unknown in a Role": {Problem{Kind: UnknownField}, BuiltIn, "Role", []Verdict{Dropped, Refused, Refused, MayBeRefused, Accepted}},
		"pruned, custom":    {Problem{Kind: PrunedFields}, Definition, "Queue", []Verdict{Dropped, Dropped, Dropped, Dropped, Accepted}},
		"null, custom":      {Problem{Kind: NullField}, Definition, "Queue", []Verdict{Accepted, Refused, Refused, MayBeRefused, Accepted}},
		"may be newer":      {Problem{MayBeNewer: true}, Bundled, "Bucket", []Verdict{MayBeRefused, MayBeRefused, MayBeRefused, MayBeRefused, Accepted}},
		"from a catalog":    {Problem{Field: "spec"}, Catalog, "Queue", []Verdict{MayBeRefused, MayBeRefused, MayBeRefused, MayBeRefused, Accepted}},
	} {
		for i, method := range methods {
			if got := Judge(c.problem, c.source, c.kind, method); got != c.want[i] {
				t.Errorf("%s, method %d: got %d, want %d", name, method, got, c.want[i])
			}
		}
	}
}

const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: queues},
	webhooks: [{rules: [{apiGroups: [example.com]}]}]}`

func TestVerdict(t *testing.T) {
	loose, strict := crd("properties: {a: {type: string}, b: {type: string}}"), crd("properties: {a: {type: string, maxLength: 1}, b: {type: string}}")
	for name, c := range map[string]struct {
		base, head []string
		want       Verdict
	}{
		"new object":                  {[]string{loose}, []string{strict, queue("a: long")}, Refused},
		"stricter CRD, same value":    {[]string{loose, queue("a: long")}, []string{strict, queue("a: long, b: x")}, MayBeRefused},
		"stricter CRD, other value":   {[]string{loose, queue("a: long")}, []string{strict, queue("a: longer")}, Refused},
		"base was refused too":        {[]string{strict, queue("a: long")}, []string{strict, queue("a: long")}, Refused},
		"a webhook may add the field": {[]string{loose}, []string{webhook, crd(stored), queue("")}, MayBeRefused},
		"no webhook does":             {[]string{loose}, []string{crd(stored), queue("")}, Refused},
		"another copy may add it":     {[]string{loose}, []string{crd(stored), queue("disk: a"), queue("")}, Accepted},
	} {
		base, _ := graphOf(t, c.base...)
		head, object := graphOf(t, c.head...)
		set := NewSet(head)
		source, problems := set.Check(object)
		if len(problems) != 1 {
			t.Fatalf("%s: got %v, want one problem", name, problems)
		}
		if got := set.Verdict(&repograph.Change{Base: base, Head: head}, object, source, problems[0]); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestForbiddenChanges(t *testing.T) {
	definition := crd(`properties: {
		class: {type: string, default: fast, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]},
		size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]},
		store: {type: object, properties: {a: {type: string}, b: {type: string}}, x-kubernetes-validations: [{rule: self == oldSelf}]},
		disks: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, properties: {
			name: {type: string}, zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}`)
	for name, c := range map[string]struct{ other, before, after, want string }{
		"changed":                {before: "class: a", after: "class: b", want: "spec.class: is immutable"},
		"default spelt out":      {before: "", after: "class: fast"},
		"default replaced":       {before: "", after: "class: slow", want: "spec.class: is immutable"},
		"grows":                  {before: "size: 1", after: "size: 2"},
		"shrinks":                {before: "size: 2", after: "size: 1", want: "spec.size: self >= oldSelf"},
		"first set":              {before: "", after: "size: 1"},
		"was not in git":         {before: "class: 'NOT_IN_GIT'", after: "class: b"},
		"is not in git":          {before: "store: {a: x}", after: "store: {a: 'NOT_IN_GIT'}"},
		"items move":             {before: "disks: [{name: a, zone: x}]", after: "disks: [{name: b, zone: z}, {name: a, zone: x}]"},
		"moved item changes":     {before: "disks: [{name: a, zone: x}]", after: "disks: [{name: b}, {name: a, zone: z}]", want: "spec.disks[1].zone: self == oldSelf"},
		"moved item was unknown": {before: "disks: [{name: a, zone: 'NOT_IN_GIT'}]", after: "disks: [{name: b}, {name: a, zone: z}]"},
		"field added":            {before: "store: {a: x}", after: "store: {a: x, b: z}", want: "spec.store: self == oldSelf"},
		"a webhook may have":     {other: webhook, before: "store: {a: x}", after: "store: {a: x, b: z}"},
		"another CRD allows it":  {other: crd(nested), before: "class: a", after: "class: b"},
	} {
		_, before := graphOf(t, queue(c.before))
		graph, after := graphOf(t, definition, c.other, queue(c.after))
		var got []string
		for _, change := range NewSet(graph).ForbiddenChanges(after, before.Manifest, after.Manifest) {
			got = append(got, fmt.Sprint(change.Field, ": ", change.Rule))
		}
		expect(t, name, got, c.want)
	}
}
