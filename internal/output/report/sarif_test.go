package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gitopsvet/gitopsvet/internal/check"
)

// oasisSchema reads the schema from go-sarif's source. Its own Validate sees only what survives
// a trip through its structs, and not our bytes.
func oasisSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	_, literal, _ := strings.Cut(string(source), "`")
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(sarifSchema, decoded(t, literal[:strings.LastIndex(literal, "`")])); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(sarifSchema)
}

func decoded(t *testing.T, document string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSARIFFitsTheSchema(t *testing.T) {
	schema := oasisSchema(t)
	for _, result := range []*check.Result{sample(), {}, hostile("a:b [x](1) {0} %zz")} {
		if err := schema.Validate(decoded(t, written(t, SARIF, result, Options{}))); err != nil {
			t.Error(err)
		}
	}
	wrong := strings.Replace(written(t, SARIF, sample(), Options{}), `"level": "error"`, `"level": "fatal"`, 1)
	if schema.Validate(decoded(t, wrong)) == nil {
		t.Error("the schema let a wrong level through")
	}
}

func TestSARIFMessagesHoldNoLinkOrPlaceholderOfTheRepository(t *testing.T) {
	if got, want := sarifText(`\[x](1) {0}`), `\\\[x\](1) {{0}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSARIFHasOneResultForEachRuleAndLine(t *testing.T) {
	first := sample().Findings[0]
	second := first
	second.Message = "another"
	results := sarifResults([]check.Finding{first, second})
	if len(results) != 1 || !strings.Contains(results[0].Message.Text, "\n\nanother.") || results[0].RelatedLocations[1].ID != 2 {
		t.Errorf("got %+v", results)
	}
}
