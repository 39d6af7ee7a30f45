package config

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const schemaFile = "../../../docs/config.schema.json"

var ruleNames = []string{"unsafe-move", "destructive-prune", "missing-prune-guard", "resources-finalizer"}

func parse(text string) (Config, error) {
	return Parse(FileName, []byte(text), ruleNames, "resources-finalizer")
}

// documented returns the example of the manual, which uses every key.
func documented(tb testing.TB) string {
	tb.Helper()
	page, err := os.ReadFile("../../../docs/config.md")
	if err != nil {
		tb.Fatal(err)
	}
	return string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1])
}

var valid = []string{
	"", "# nothing yet\n", "---\n---\nexclude: [a]\n---\n", "rules:\nignore:\n", "rules: {unsafe-move: {severity: off}}",
	"versions: {flux: 2.10, argocd: v3.1.4}",
	"ignore:\n- &a {rule: unsafe-move, subject: x, reason: y}\n- {<<: *a, subject: z}\n- *a",
}

// invalid maps a config to the start of its error. The schema refuses these too.
var invalid = map[string]string{
	"\nexclud:\n  - a":                    `2: unknown key "exclud": did you mean "exclude"?`,
	"zzz: 1":                              `1: unknown key "zzz": use one of checks, clusters,`,
	"- a":                                 "1: expected keys and values",
	"plugins: {house: cue}":               `1: unknown kind of plugin "cue"`,
	"checks: [{name: a, assert: 'true'}]": "1: a check needs a name, an assert and a message",
	"rules: {unsafe-move: {overrides: [{severity: note}]}}": "1: an override needs a severity, and a cluster or a path",
	"version: 2":                                        `1: this gitopsvet reads version 1 of the config, not "2"`,
	"exclude: archive":                                  "1: expected a list",
	"exclude: ['']":                                     `1: "" is not a glob`,
	"repos: [{url: x}]":                                 "1: expected a single value",
	"roots: [{engine: argos, path: a}]":                 `1: unknown engine "argos"`,
	"roots: [{engine: flux}]":                           "1: a root needs an engine and a path",
	"stateful: [kafka.strimzi.io/Kafka]":                `1: "kafka.strimzi.io/Kafka" is not a type`,
	"versions: {flux: latest}":                          `1: "latest" is not a version`,
	"rules: {unsafe-move: off}":                         `1: expected options, such as unsafe-move: {severity: "off"}`,
	"rules: {unsafe-move: {severity: fatal}}":           `1: unknown severity "fatal"`,
	"rules: {unsafe-move: {paths: [a]}}":                "1: unsafe-move takes no options of its own",
	"rules: {resources-finalizer: {paths: [a]}}":        "1: paths only limits a policy",
	"rules: {resources-finalizer: {policy: forbids}}":   `1: unknown policy "forbids": did you mean "forbid"?`,
	"ignore:\n- {rule: unsafe-move, subject: x}":        "2: a waiver needs a reason",
	"ignore:\n- {gap: x, reason: ' '}":                  "2: a waiver needs a reason",
	"ignore:\n- {rule: unsafe-move, reason: x}":         "2: a waiver needs a rule and a subject",
	"ignore:\n- {gap: x, rule: unsafe-move, reason: x}": "2: a waiver is for a gap or for a rule",
	"ignore:\n- gap: x\n  reasons: y":                   `3: unknown key "reasons": did you mean "reason"?`,
}

// beyondSchema holds faults that a schema can't see.
var beyondSchema = map[string]string{
	"\nrules:\n  unsafe-moves:\n    severity: note":             `3: unknown rule "unsafe-moves": did you mean "unsafe-move"?`,
	"roots: [{engine: flux, path: ../x}]":                       `1: the root "../x" is outside the repository`,
	"checks: [{name: unsafe-move, assert: 'true', message: a}]": "1: there is already a rule named unsafe-move",
	"checks: [{name: a, assert: '1', message: a}]":              "1: the check a does not compile: it gives int",
	"rules: {unsafe-move: {options: {a: 1}}}":                   "1: unsafe-move takes no options",
	"schemas: ['https://example.com/{{.Kind}}']":                "1: \"https://example.com/{{.Kind}}\" is not a URL template",
	"exclude: ['a[']":               `1: "a[" is not a glob`,
	"exclude: [a]\nexclude: [b]":    `2: mapping key "exclude" already defined at line 1`,
	"exclude: [a]\n---\nrepos: [b]": "2: a second document",
	"exclude:\n\t- a":               "2: found character that cannot start any token",
	"rules: &a {unsafe-move: *a}":   " anchor 'a' value contains itself",
	strings.Repeat("#", maxSize+1):  " it is larger than 1 MiB",
}

func TestAConfigOfTheFirstReleaseOpensWhole(t *testing.T) {
	want := Config{
		Roots:    []controller.DeclaredRoot{{Engine: repograph.Flux, Path: "clusters/prod", Place: FileName + ":2", Variables: map[string]string{"DOMAIN": "example.com"}}},
		Repos:    []string{"https://git.example.com/old-name/cluster"},
		Mirrors:  map[string]string{"https://charts.example.org": "https://proxy.example.com/charts"},
		Exclude:  []string{"archive/**"},
		Stateful: []repograph.GroupKind{{Group: "kafka.strimzi.io", Kind: "Kafka"}},
		Versions: map[repograph.Engine]string{repograph.Flux: "2.9", repograph.ArgoCD: "3.6"},
		Rules: map[string]check.Options{
			"missing-prune-guard": {Severity: lint.Off},
			"resources-finalizer": {Custom: []byte(`{"policy":"forbid","paths":["deploy/preview/**"]}`)},
		},
		Ignore: []check.Waiver{
			{Rule: "destructive-prune", Subject: "PersistentVolumeClaim/db/*", Cluster: "clusters/dev", Reason: "retired"},
			{Gap: "Application/argocd/vendor-*", Reason: "private chart"},
		},
	}
	saved, err := os.ReadFile("testdata/first-release.yaml")
	if err != nil {
		t.Fatal(err)
	}
	plain := string(saved)
	for _, text := range []string{plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), strings.TrimPrefix(strings.TrimSpace(plain), "version: 1")} {
		got, err := parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestValuesStayAsWritten(t *testing.T) {
	got, err := parse("versions: {flux: 2.10}\nroots: [{engine: argo, path: ./a/, variables: {N: 010, B: yes}}]")
	want := Config{
		Versions: map[repograph.Engine]string{repograph.Flux: "2.10"},
		Roots:    []controller.DeclaredRoot{{Engine: repograph.ArgoCD, Path: "a", Place: FileName + ":2", Variables: map[string]string{"N": "010", "B": "yes"}}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestErrors(t *testing.T) {
	for _, table := range []map[string]string{invalid, beyondSchema} {
		for text, want := range table {
			if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), FileName+":"+want) {
				t.Errorf("%.80q gives %v, want %s", text, err, want)
			}
		}
	}
}

func TestExcluded(t *testing.T) {
	c, err := parse(`exclude: ["archive/**", ./old/, "**/*.bak.yaml"]`)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{"archive": true, "archive/a/b": true, "old/a": true, "x/a.bak.yaml": true, "older/a": false, "x/archive/a": false} {
		if c.Excluded(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestSchemaAgreesWithParser(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range slices.Concat(valid, []string{documented(t)}, slices.Collect(maps.Keys(invalid))) {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, parseErr := parse(text)
		schemaErr, want := schema.Validate(value), invalid[text] == ""
		if (parseErr == nil) != want || (schemaErr == nil) != want {
			t.Errorf("%q: the parser says %v, and the schema %v", text, parseErr, schemaErr)
		}
	}
}

// The parser lists the keys that it knows at a place when it meets a strange one there.
func TestSchemaHasTheParsersKeys(t *testing.T) {
	type node struct {
		Properties map[string]*node
		Items      *node
	}
	var top node
	data, err := os.ReadFile(schemaFile)
	if err != nil || json.Unmarshal(data, &top) != nil {
		t.Fatalf("the schema can't be read: %v", err)
	}
	for text, schema := range map[string]*node{
		"zzzzzz: 1":                                 &top,
		"roots: [{zzzzzz: 1}]":                      top.Properties["roots"].Items,
		"versions: {zzzzzz: 1}":                     top.Properties["versions"],
		"rules: {resources-finalizer: {zzzzzz: 1}}": top.Properties["rules"].Properties["resources-finalizer"],
		"checks: [{zzzzzz: 1}]":                     top.Properties["checks"].Items,
		"clusters: [{zzzzzz: 1}]":                   top.Properties["clusters"].Items,
		"ignore: [{zzzzzz: 1}]":                     top.Properties["ignore"].Items,
	} {
		keys := strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
		if _, err := parse(text); err == nil || !strings.HasSuffix(err.Error(), "use one of "+keys) {
			t.Errorf("the schema has %s, but the parser says %v", keys, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range slices.Concat(valid, []string{documented(f)}, slices.Sorted(maps.Keys(invalid))) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(text)
		if err != nil && !strings.HasPrefix(err.Error(), FileName+":") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, waiver := range c.Ignore {
			if waiver.Reason == "" || waiver.Gap == "" && !slices.Contains(ruleNames, waiver.Rule) {
				t.Errorf("accepted %+v", waiver)
			}
		}
		c.Excluded("a/b.yaml")
	})
}
