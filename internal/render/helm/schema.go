package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ValuesField is the Field of a failure that the values cause. The caller knows where they are written.
const ValuesField = "values"

// compiledSchemas holds each values.schema.json by its digest, since many releases share a chart.
var compiledSchemas sync.Map

// compileSchema returns nil for a schema that is broken or refers to a remote one, which is never downloaded.
func compileSchema(text []byte) *jsonschema.Schema {
	compiled, _ := compiledSchemas.LoadOrStore(tree.Digest(text), sync.OnceValue(func() *jsonschema.Schema {
		const address = "file:///values.schema.json"
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{}) // it loads nothing
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil || compiler.AddResource(address, document) != nil {
			return nil
		}
		schema, _ := compiler.Compile(address)
		return schema
	}))
	return compiled.(func() *jsonschema.Schema)()
}

// checkSchemas checks the values against the values.schema.json of the chart and of its subcharts.
func (c *chartFiles) checkSchemas(release Release) *repograph.Failure {
	if release.SkipSchema || len(c.gaps) > 0 || !hasSchema(c.Chart) {
		return nil
	}
	values, err := util.CoalesceValues(c.Chart, release.Values)
	if err != nil {
		return nil // the render reports it
	}
	return checkSchema(c.Chart, values, nil)
}

func hasSchema(c *chart.Chart) bool {
	return c.Schema != nil || slices.ContainsFunc(c.Dependencies(), hasSchema)
}

func checkSchema(c *chart.Chart, values Values, prefix []string) *repograph.Failure {
	if schema := compileSchema(c.Schema); schema != nil {
		encoded, _ := json.Marshal(values) // they came from YAML
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		if refusal, refused := errors.AsType[*jsonschema.ValidationError](schema.Validate(document)); refused {
			if failure := explainRefusal(refusal, values, prefix); failure != nil {
				return failure
			}
		}
	}
	for _, sub := range c.Dependencies() {
		own, _ := values[sub.Name()].(Values)
		if failure := checkSchema(sub, own, append(prefix[:len(prefix):len(prefix)], sub.Name())); own != nil && failure != nil {
			return failure
		}
	}
	return nil
}

// explainRefusal words the first cause that does not rest on an unknown value. It never quotes a value.
func explainRefusal(refusal *jsonschema.ValidationError, values Values, prefix []string) *repograph.Failure {
	_, isGroup := refusal.ErrorKind.(*kind.Group)
	_, isTop := refusal.ErrorKind.(*kind.Schema)
	_, isReference := refusal.ErrorKind.(*kind.Reference)
	_, isAll := refusal.ErrorKind.(*kind.AllOf)
	if isGroup || isTop || isReference || isAll {
		for _, cause := range refusal.Causes {
			if failure := explainRefusal(cause, values, prefix); failure != nil {
				return failure
			}
		}
		return nil
	}
	keys := refusal.InstanceLocation
	field := strings.Join(append(prefix[:len(prefix):len(prefix)], keys...), ".")
	failure := &repograph.Failure{Field: ValuesField, Help: "correct the value; the chart's values.schema.json says what it takes"}
	failure.AsksForValues = true
	if len(keys) > 0 {
		failure.Text = keys[len(keys)-1]
	}
	problem := "breaks the rule " + path.Join(refusal.ErrorKind.KeywordPath()...)
	switch cause := refusal.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		problem, failure.Text = "may not have the key "+cause.Properties[0], cause.Properties[0]
	case *kind.Required:
		problem = "lacks the key " + cause.Missing[0]
	default:
		if slices.ContainsFunc(texts(valueAt(values, keys)), unknown.Has) {
			return nil
		}
		if wrong, isType := cause.(*kind.Type); isType {
			problem = fmt.Sprintf("is %s, not %s", wrong.Got, strings.Join(wrong.Want, " or "))
		}
	}
	if field == "" {
		field = "the top level"
	}
	failure.Message = "the chart's schema refuses the values: " + field + " " + problem
	return failure
}

// valueAt returns the value at a path, or the list on the way to it.
func valueAt(values Values, keys []string) any {
	var value any = values
	for _, key := range keys {
		mapping, isMapping := value.(Values)
		if !isMapping {
			break
		}
		value = mapping[key]
	}
	return value
}
