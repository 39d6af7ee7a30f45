package helm

import (
	"errors"
	"maps"
	"strings"
	text "text/template"
)

// Sandbox runs Go templates that are not part of a chart, with sprig's functions, the same stand-ins
// for chance and the same limits. It is not safe for concurrent use.
type Sandbox struct {
	limits *limiter
	root   *text.Template
	parsed map[string]*text.Template
}

// NewSandbox makes a sandbox whose templates may also call some other functions.
func NewSandbox(extra text.FuncMap) *Sandbox {
	limits := new(limiter)
	functions := maps.Clone(sprigFunctions())
	maps.Copy(functions, limits.functions())
	maps.Copy(functions, new(execution).functions(limits))
	for _, name := range []string{"env", "expandenv", "getHostByName", "lookup"} {
		delete(functions, name)
	}
	return &Sandbox{limits, text.New("").Funcs(functions).Funcs(extra), map[string]*text.Template{}}
}

// Execute fills in a template, with a valid option of text/template such as missingkey=error.
func (s *Sandbox) Execute(source, option string, data any) (string, error) {
	template := s.parsed[source]
	if template == nil {
		var err error
		if template, err = s.root.New("template").Parse(addCheckpoints(source)); err != nil {
			return "", err
		}
		s.parsed[source] = template
	}
	outputs, err := s.limits.run(func() (map[string]string, error) {
		var out strings.Builder
		err := template.Option(option).Execute(&out, data)
		s.limits.steps += out.Len() / 100 // so that many outputs, each within the limit, can't add up without end
		return map[string]string{"": out.String()}, err
	})
	return outputs[""], err
}

// IsLimit reports whether an error means that a template was stopped, not that it is wrong.
func IsLimit(err error) bool {
	_, stopped := errors.AsType[limitError](err)
	return stopped
}
