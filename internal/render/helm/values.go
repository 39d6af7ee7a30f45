package helm

import (
	"bytes"
	"errors"
	"io/fs"
	"sync"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Values is a decoded values file.
type Values = map[string]any

// loadedValues has each values file by its digest. Many releases share one, and a copy is much quicker than a parse.
var loadedValues sync.Map

func loadValues(data []byte) (Values, error) {
	load, _ := loadedValues.LoadOrStore(tree.Digest(data), sync.OnceValues(func() (Values, error) {
		return loader.LoadValues(bytes.NewReader(data))
	}))
	values, err := load.(func() (Values, error))()
	return runtime.DeepCopyJSON(values), err
}

// ParseValues reads YAML or JSON as Helm does: numbers are floats, and later documents win.
func ParseValues(data []byte) (Values, *manifest.SyntaxError) {
	if values, err := loadValues(data); err == nil {
		return values, nil
	}
	// Helm counts lines from the start of each document.
	if _, syntaxErr := manifest.Nodes(data); syntaxErr != nil {
		return nil, syntaxErr
	}
	return nil, &manifest.SyntaxError{Line: 1, Message: "the values are not a mapping with plain keys"}
}

// ReadValues reads a values file. For one that does not exist, the failure has Missing set and
// the caller places it.
func ReadValues(view *tree.View, name string) (Values, *repograph.Failure) {
	source := view.Source(name)
	data, err := view.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &repograph.Failure{Message: "values file " + shown(view, name) + " does not exist", Missing: source}
	} else if err != nil {
		return nil, &repograph.Failure{Message: err.Error()}
	}
	values, syntaxErr := ParseValues(data)
	if syntaxErr != nil {
		return nil, &repograph.Failure{Message: shown(view, name) + ": " + syntaxErr.Message, Path: source, Line: syntaxErr.Line}
	}
	return values, nil
}

// Merge lays one set of values over another, as a later values file does. The result shares their parts.
func Merge(under, over Values) Values { return loader.MergeMaps(under, over) }

// Set changes values in place as --set does with "a.b=c". The error never shows a value.
func Set(values Values, assignment string) error {
	return setError(strvals.ParseInto(assignment, values))
}

// SetString is Set for --set-string.
func SetString(values Values, assignment string) error {
	return setError(strvals.ParseIntoString(assignment, values))
}

// SetLiteral is Set for --set-literal and --set-file: all after the first = is the value.
func SetLiteral(values Values, assignment string) error {
	return setError(strvals.ParseLiteralInto(assignment, values))
}

func setError(err error) error {
	if err != nil {
		return errors.New("it is not a valid path and value for --set")
	}
	return nil
}

// texts returns every string among some values.
func texts(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	case Values:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	}
	return found
}

// shown names a file in a message.
func shown(view *tree.View, name string) string {
	if source := view.Source(name); source != "" {
		return source
	}
	return name
}

// WithUnknownUnset returns a copy of some values in which each that is unknown as a whole is empty.
// It reports whether there is one.
func WithUnknownUnset(values Values) (_ Values, hasUnknown bool) {
	var unset func(value any) any
	unset = func(value any) any {
		switch value := value.(type) {
		case Values:
			copied := make(Values, len(value))
			for key, item := range value {
				copied[key] = unset(item)
			}
			return copied
		case []any:
			copied := make([]any, len(value))
			for i, item := range value {
				copied[i] = unset(item)
			}
			return copied
		case string:
			if unknown.IsWhole(value) {
				hasUnknown = true
				return ""
			}
		}
		return value
	}
	copied := unset(values).(Values)
	return copied, hasUnknown
}
