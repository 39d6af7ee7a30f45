package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// crd defines the kind Queue, with some keywords for its spec.
func crd(spec string) string { return crdWithRoot("properties: {spec: {type: object, " + spec + "}}") }

func crdWithRoot(root string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com}, spec: {
		group: example.com, names: {kind: Queue}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, ` + root + `}}}]}}`
}

func queue(spec string) string { return document("example.com/v1", "Queue", "spec: {"+spec+"}") }

const (
	sized  = "required: [size, mode], properties: {size: {type: integer, minimum: 1, format: int32}, mode: {type: string, enum: [Durable, Transient], default: Durable}}"
	stored = `oneOf: [{required: [disk]}, {required: [bucket]}], properties: {disk: {type: string}, bucket: {type: string}, size: {type: integer}}`
	typed  = `properties: {type: {type: string}, disk: {type: string}},
		anyOf: [{properties: {type: {enum: [disk]}}, required: [disk]}, {properties: {type: {enum: [memory]}}}]`
	nested = `properties: {store: {type: object, properties: {class: {type: string}}}, name: {type: string}}`
	listed = `properties: {
		zones: {type: array, x-kubernetes-list-type: set, maxItems: 2, items: {type: string}},
		ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port, protocol],
			items: {type: object, properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}}}`
	mapped = `properties: {routes: {type: object, additionalProperties: {type: object, required: [to], properties: {to: {type: string, pattern: "^/"}},
		x-kubernetes-validations: [{rule: "self.to != '/admin'", message: is private}]}}}`
	bounded = `properties: {min: {type: integer}, max: {type: integer, default: 10}, name: {type: string}},
		x-kubernetes-validations: [{rule: self.min <= self.max, message: "min is\n above max"}]`
)

const quoteHint = "put the value in quotes; for a Flux variable, the quotes must be a part of the variable's value"

func rule(text string) string {
	return `properties: {a: {type: string}, b.c: {type: string}}, x-kubernetes-validations: [{` + text + `}]`
}

func TestCustomKinds(t *testing.T) {
	for name, c := range map[string]struct{ schema, spec, want string }{
		"a default fills a required field": {sized, "size: 1", ""},
		"missing":                          {sized, "", "spec.size is required"},
		"required and null":                {sized, "size: null", "spec.size is required"},
		"null with a default":              {sized, "size: 1, mode: null", ""},
		"wrong type":                       {sized, "size: '1'", "spec.size must be a whole number, not a string"},
		"wrong type with a format":         {sized, "size: true", "spec.size must be a whole number, not true or false"},
		"fraction":                         {sized, "size: 1.5", "spec.size must be a whole number, not a number"},
		"below the minimum":                {sized, "size: 0", "spec.size must be greater than or equal to 1"},
		"above 32 bits":                    {sized, "size: 3000000000", `spec.size must have the format int32, and "3000000000" does not`},
		"misspelt choice":                  {sized, "size: 1, mode: durable", `spec.mode can't be "durable"; did you mean Durable?`},
		"misspelt required field":          {sized, "sise: 1", "spec.sise is not a known field, and size is required; did you mean size?"},
		"values that are not in git":       {sized, "size: 'NOT_IN_GIT', mode: 'xNOT_IN_GIT'", ""},
		"key that is not in git":           {sized, "'NOT_IN_GIT': 1", ""},
		"fault beside such a value":        {sized, "size: 0, mode: 'NOT_IN_GIT'", "spec.size must be greater than or equal to 1"},

		"null":              {nested, "name: null", "spec.name is empty, and must be a string; give it a value, or remove the key"},
		"misspelt":          {nested, "store: {classs: a}", "spec.store.classs is not a known field; did you mean class?"},
		"indented too far":  {nested, "store: {name: a}", "spec.store.name is not a known field; check its indentation: it belongs at spec.name"},
		"not indented":      {nested, "class: a", "spec.class is not a known field; check its indentation: it belongs at spec.store.class"},
		"free-form":         {"x-kubernetes-preserve-unknown-fields: true", "any: {thing: null}", ""},
		"number or string":  {"properties: {port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}}", "port: []", "spec.port must be a whole number, not a list"},
		"format":            {"properties: {at: {type: string, format: date-time}}", "at: noon", `spec.at must have the format date-time, and "noon" does not`},
		"unknown format":    {"properties: {at: {type: string, format: clock}}", "at: noon", ""},
		"broken pattern":    {"properties: {at: {type: string, pattern: '(?!a)'}}", "at: noon", ""},
		"embedded resource": {"properties: {pod: {type: object, x-kubernetes-embedded-resource: true}}", "pod: {kind: Pod}", "spec.pod.apiVersion is required"},

		"one alternative":              {stored, "disk: a", ""},
		"no alternative":               {stored, "", "spec must have exactly one of disk, bucket"},
		"two alternatives":             {stored, "disk: a, bucket: b", "spec must have exactly one of disk, bucket"},
		"fault beside alternatives":    {stored, "size: a", "spec.size must be a whole number, not a string"},
		"alternative by value":         {typed, "type: disk", "spec must have one of the forms that its CRD lists"},
		"alternative that is not seen": {typed, "type: 'NOT_IN_GIT'", ""},
		"forbidden form":               {"properties: {a: {type: string, not: {enum: [b]}}}", "a: b", "spec.a has a form that its CRD forbids"},
		"all of":                       {"properties: {a: {type: string, allOf: [{maxLength: 1}]}}", "a: bc", "spec.a must be at most 1 chars long"},

		"repeated in a set":       {listed, "zones: [a, a]", "spec.zones[1] repeats a; remove one of the two"},
		"repeated by a default":   {listed, "ports: [{port: 1}, {port: 1, protocol: TCP}]", "spec.ports[1] repeats port 1 and protocol TCP; remove one of the two"},
		"repeats that may not be": {listed, "zones: ['NOT_IN_GIT', 'NOT_IN_GIT']", ""},
		"too many":                {listed, "zones: [a, b, c]", "spec.zones must have at most 2 items"},
		"empty item":              {listed, "zones: [null]", "spec.zones[0] is an empty item"},

		"keyword under a key with dots":  {mapped, "routes: {a.b: {to: x}}", `spec.routes[a.b].to must match '^/', and "x" does not`},
		"missing under a key with dots":  {mapped, "routes: {a: {to: /}, a.b: {}}", "spec.routes[a.b].to is required"},
		"rule under a key with brackets": {mapped, "routes: {'a[0].b': {to: /admin}}", `spec.routes["a[0].b"].to breaks a rule of its CRD: is private`},

		"rule holds":               {bounded, "min: 1", ""},
		"rule sees a default":      {bounded, "min: 11", "spec.min breaks a rule of its CRD: min is above max"},
		"rule can't be evaluated":  {bounded, "name: a", "spec breaks a rule of its CRD: min is above max"},
		"rule waits for the types": {bounded, "min: a", "spec.min must be a whole number, not a string"},
		"rule beside a wrong type": {bounded, "min: 11, name: 1", "spec.name must be a string, not a whole number; " + quoteHint +
			"\nspec.min breaks a rule of its CRD: min is above max"},
		"rule reads an unknown value":   {bounded, "min: 11, max: 'NOT_IN_GIT'", ""},
		"rule beside an unknown value":  {bounded, "min: 11, name: 'NOT_IN_GIT'", "spec.min breaks a rule of its CRD: min is above max"},
		"rule reads an unknown string":  {rule("rule: \"self.a.startsWith('x')\""), "a: 'NOT_IN_GIT'", ""},
		"unknown value may be empty":    {rule("rule: '!has(self.a)'"), "a: 'NOT_IN_GIT'", ""},
		"rule names its field":          {rule(`rule: "false", fieldPath: "['b.c']", message: no way`), "b.c: x", "spec[b.c] breaks a rule of its CRD: no way"},
		"message would print the value": {rule(`rule: "self.a == ''", messageExpression: "'got ' + self.a"`), "a: hunter2", "spec.a breaks a rule of its CRD: self.a == ''"},
		"rule does not compile":         {rule("rule: self.a.fromTheFuture()"), "a: x", ""},
		"transition rule":               {rule("rule: oldSelf.hasValue(), optionalOldSelf: true"), "a: x", ""},
	} {
		expect(t, name, problemsOf(t, crd(c.schema), queue(c.spec)), c.want)
	}
}

func TestTheTopOfACustomKind(t *testing.T) {
	named := crdWithRoot(`required: [status], properties: {status: {type: object, required: [phase], properties: {phase: {type: string}}}},
		x-kubernetes-validations: [{rule: "self.metadata.name == 'main'"}, {rule: has(self.status)}]`)
	for metadata, want := range map[string]string{
		"{name: main}, status: {}": "",
		"{name: 'NOT_IN_GIT'}":     "",
		"{generateName: main-}":    "",
		"{name: other}":            "metadata.name breaks a rule of its CRD: self.metadata.name == 'main'",
	} {
		expect(t, metadata, problemsOf(t, named, "{apiVersion: example.com/v1, kind: Queue, metadata: "+metadata+"}"), want)
	}
}

func TestRulesThatCostTooMuch(t *testing.T) {
	costly := crd(`properties: {n: {type: array, items: {type: string}}},
		x-kubernetes-validations: [{rule: "self.n.all(a, self.n.all(b, self.n.all(c, self.n.all(d, a.matches(b + c + d) || true))))"}]`)
	items := strings.Repeat(strings.Repeat("a", 200)+",", 200)
	graph, object := graphOf(t, strings.ReplaceAll(costly, "{n:", "{'n':"), queue("'n': ["+items+"]"))
	source, problems := NewSet(graph).Check(object)
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "cost too much") {
		t.Fatalf("got %v", problems)
	}
	if got := Judge(problems[0], source.Source, "Queue", repograph.ServerSideApply); got != MayBeRefused {
		t.Errorf("the verdict is %d, and the API server has a higher limit", got)
	}
}

func TestTheLoosestOfSeveralCRDsCounts(t *testing.T) {
	expect(t, "one allows it", problemsOf(t, crd(sized), crd(nested), queue("name: a")), "")
}

func TestASchemaIsCompiledOnce(t *testing.T) {
	compiledFrom := func(definition string) *customSchema {
		graph, object := graphOf(t, definition, queue(""))
		return NewSet(graph).schemasOf(object)[0].custom()
	}
	if first := compiledFrom(crd(sized)); first != compiledFrom(crd(sized)) || first == compiledFrom(crd(nested)) {
		t.Error("two graphs must share a compiled schema if, and only if, they have the same CRD")
	}
}

func TestBundledKinds(t *testing.T) {
	for name, schema := range bundled() {
		if schema.custom() == nil {
			t.Errorf("%s does not compile", name)
		}
	}
	const chartRef = "chartRef: {kind: OCIRepository, name: web}"
	const chart = "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: web}}}"
	for spec, want := range map[string]string{
		chartRef + ", values: null":    "",
		chartRef + ", timout: 1m":      "spec.timout is not a known field; did you mean timeout?",
		chart + ", " + chartRef:        "spec.chart breaks a rule of its CRD: either chart or chartRef must be set",
		"values: {host: 'NOT_IN_GIT'}": "spec breaks a rule of its CRD: either chart or chartRef must be set",
		chart + ", upgrade: {strategy: {name: RetryOnFailure, retryInterval: 5m}}": "",
		chart + ", upgrade: {strategy: {name: RemediateOnFailure, retryInterval: 5m}}": "spec.upgrade.strategy.retryInterval " +
			"breaks a rule of its CRD: .retryInterval can only be set when .name is 'RetryOnFailure'",
	} {
		expect(t, spec, problemsOf(t, document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "spec: {interval: 1m, "+spec+"}")), want)
	}
}

// scalarsOf returns a function for each scalar below a value, which replaces that scalar.
func scalarsOf(value any, set func(any)) []func(any) {
	var setters []func(any)
	switch value := value.(type) {
	case manifest.Fields:
		for _, key := range sortedKeys(value) {
			setters = append(setters, scalarsOf(value[key], func(other any) { value[key] = other })...)
		}
	case []any:
		for i := range value {
			setters = append(setters, scalarsOf(value[i], func(other any) { value[i] = other })...)
		}
	default:
		setters = append(setters, set)
	}
	return setters
}

func TestAValueThatIsNotInGitIsNeverAtFault(t *testing.T) {
	valid := [][]string{
		{crd(sized), queue("size: 1, mode: Durable")}, {crd(typed), queue("type: memory")}, {crd(bounded), queue("min: 20, max: 30")},
		{crd(listed), queue("zones: [a, b], ports: [{port: 1}, {port: 2}, {port: 1, protocol: UDP}]")},
		{crd(mapped), queue("routes: {a.b: {to: /}}")},
		{document("source.toolkit.fluxcd.io/v1", "Bucket", `spec: {interval: 1m, bucketName: a, endpoint: b, provider: aws,
			serviceAccountName: web, sts: {provider: aws, endpoint: "https://sts.example.com"}}`)},
		{document("fluxcd.controlplane.io/v1", "ResourceSet", "spec: {steps: [{name: a, resourcesTemplate: x}, {name: b, resourcesTemplate: z}]}")},
	}
	for _, kind := range builtInCases {
		valid = append(valid, []string{kind.valid})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, documents := range valid {
		graph, object := graphOf(t, documents...)
		expect(t, string(object.Manifest.JSON), problemsIn(t, graph, object), "")
		for range 100 {
			edited := *object
			edited.Manifest = manifest.Edit(object.Manifest, func(fields manifest.Fields) {
				setters := scalarsOf([]any{fields["spec"], fields["metadata"], fields["roleRef"], fields["subjects"]}, nil)
				for range 1 + random.IntN(3) {
					setters[random.IntN(len(setters))](notInGit)
				}
			})
			expect(t, string(edited.Manifest.JSON), problemsIn(t, graph, &edited), "")
		}
	}
}

// randomSchema is mostly not structural, so no API server would take it. A repository can still hold it.
func randomSchema(random *rand.Rand, depth int) string {
	keywords := []string{
		"type: object", "type: array", "type: string", "type: thing", "default: {a: [1]}", "default: null", "nullable: true", "required: [a]",
		"enum: [1, {}]", "multipleOf: 0", "$ref: a", "items: [{}]", "additionalProperties: true", "additionalProperties: false",
		"x-kubernetes-list-type: map", "x-kubernetes-list-type: set", "x-kubernetes-list-map-keys: [a]", "x-kubernetes-int-or-string: true",
		"x-kubernetes-embedded-resource: true", "x-kubernetes-preserve-unknown-fields: true",
		"x-kubernetes-validations: [{rule: self == oldSelf}, {rule: self.a == self.a}, {rule: 'self != self', fieldPath: '['}]",
	}
	chosen := map[string]string{}
	for range random.IntN(5) {
		key, value, _ := strings.Cut(keywords[random.IntN(len(keywords))], ": ")
		chosen[key] = value
	}
	forms := map[string]string{"properties": "{a: %s}", "items": "%s", "additionalProperties": "%s", "oneOf": "[%s]", "allOf": "[%s]"}
	for range min(depth, 2) {
		key := sortedKeys(forms)[random.IntN(len(forms))]
		chosen[key] = fmt.Sprintf(forms[key], randomSchema(random, depth-1))
	}
	var parts []string
	for _, key := range sortedKeys(chosen) {
		parts = append(parts, key+": "+chosen[key])
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func TestNoSchemaCausesAPanic(t *testing.T) {
	random, problems := rand.New(rand.NewPCG(2, 2)), 0
	values := []string{"1", "null", "{a: null}", "[null, null]", "[{a: []}, {a: []}]", "{a: {a: 'NOT_IN_GIT'}}", "[[1], 'NOT_IN_GIT']", "{'': {a: 1}}"}
	for range 300 {
		definition := crd("properties: {a: " + randomSchema(random, 2) + "}")
		for _, value := range values {
			graph, object := graphOf(t, definition, queue("a: "+value))
			problems += len(problemsIn(t, graph, object))
			NewSet(graph).ForbiddenChanges(object, object.Manifest, object.Manifest)
		}
	}
	if problems == 0 {
		t.Error("no schema was used")
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, name := range []string{"helm.toolkit.fluxcd.io/v2 HelmRelease", "argoproj.io/v1alpha1 ApplicationSet"} {
		b.Run(name[strings.IndexByte(name, ' ')+1:], func(b *testing.B) {
			for b.Loop() {
				table := readControllersTable()
				compile(table.Kinds[name], table.Definitions).rules.validator()
			}
		})
	}
}
