// Package sandbox runs Go templates that come from the repository under check. They end within
// stated limits, read nothing from the machine, and give the same output every time.
package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// Sandbox is the circumstances of some runs of templates. Its limits hold for all of them
// together. The zero value is ready, and is not safe for concurrent use.
type Sandbox struct {
	// IsSecondRun gives another time and other random values.
	IsSecondRun bool
	// UsedRandomOrTime is set once a template asks for the time or a random value.
	UsedRandomOrTime bool
	// Left and Right replace {{ and }} as the delimiters of Execute.
	Left, Right string

	limiter
	extra  template.FuncMap
	root   *template.Template
	parsed map[string]*template.Template
}

// New makes a sandbox in which Execute has some functions besides sprig's.
func New(functions template.FuncMap) *Sandbox { return &Sandbox{extra: functions} }

// IsLimit reports whether an error is a run that was stopped. Its text goes after the name of what ran.
func IsLimit(err error) bool { return errors.As(err, new(limitError)) }

var sprigFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	delete(functions, "env")
	delete(functions, "expandenv")
	functions["getHostByName"] = func(string) string { return "" }
	return functions
})

// Functions returns what an engine of the caller's own must use in place of sprig's functions of
// the same names. It must also pass each template through AddCheckpoints, and run inside Run.
func (s *Sandbox) Functions() template.FuncMap {
	functions := s.limitedFunctions()
	maps.Copy(functions, s.mutatingFunctions())
	maps.Copy(functions, s.repeatableFunctions())
	return functions
}

// Execute runs one template, with an option such as "missingkey=error".
func (s *Sandbox) Execute(text, option string, data any) (string, error) {
	left, right := cmp.Or(s.Left, "{{"), cmp.Or(s.Right, "}}")
	if s.root == nil {
		s.root = template.New("").Delims(left, right).Funcs(sprigFunctions()).Funcs(s.Functions()).Funcs(s.extra)
		s.parsed = map[string]*template.Template{}
	}
	parsed := s.parsed[text]
	if parsed == nil {
		parsed = s.root.New("template")
		if strings.Contains(text, "define") || strings.Contains(text, "block") {
			// Its definitions must not reach the other templates.
			parsed = template.Must(s.root.Clone()).New("template")
		}
		if _, err := parsed.Parse(addCheckpoints(text, left, right)); err != nil {
			return "", err
		}
		s.parsed[text] = parsed
	}
	var out strings.Builder
	if err := s.Run(func() (int, error) {
		err := parsed.Option(option).Execute(&out, data)
		return out.Len(), err
	}); err != nil {
		return "", err
	}
	return out.String(), nil
}
