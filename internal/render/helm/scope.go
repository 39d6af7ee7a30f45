package helm

import (
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ScopeOf returns what a chart that can't be rendered could hold. A chart is taken to create objects in the
// namespace that it is installed into, which may be empty, and in those that its values name.
func ScopeOf(namespace string, values Values) repograph.Scope {
	s := scopeSearch{Scope: repograph.Scope{Kinds: repograph.ChartKinds}}
	if namespace != "" {
		s.Namespaces = []string{namespace}
	}
	s.visit(values, false)
	if s.listsRepositories {
		return repograph.Scope{} // a chart of Applications may install anything
	}
	slices.Sort(s.Named)
	slices.Sort(s.Spelt)
	s.Named = slices.Compact(s.Named)
	return s.Scope
}

type scopeSearch struct {
	repograph.Scope
	listsRepositories bool
}

// visit reads a value. Below a key such as namespace or watchNamespaces, each key and word may be a namespace.
func (s *scopeSearch) visit(value any, isAboutNamespaces bool) {
	switch value := value.(type) {
	case Values:
		if kind, _ := value["kind"].(string); kind != "" && value["apiVersion"] != nil {
			s.Spelt = append(s.Spelt, kind)
		}
		for key, item := range value {
			if isAboutNamespaces {
				s.Named = append(s.Named, key)
			}
			s.listsRepositories = s.listsRepositories || key == "repoURL"
			s.visit(item, isAboutNamespaces || strings.Contains(strings.ToLower(key), "namespace"))
		}
	case []any:
		for _, item := range value {
			s.visit(item, isAboutNamespaces)
		}
	case string:
		s.visitText(value, isAboutNamespaces)
	}
}

func (s *scopeSearch) visitText(text string, isAboutNamespaces bool) {
	if isAboutNamespaces {
		for name := range strings.SplitSeq(text, ",") {
			// A template's action names the release's own namespace, or none that can be told.
			if name = strings.TrimSpace(name); name != "" && !strings.ContainsAny(name, " \n{") {
				s.Named = append(s.Named, name)
			}
		}
	}
	if strings.Contains(text, "\n") && strings.Contains(text, "apiVersion") {
		for _, written := range source.Parse([]byte(text)).Types {
			s.Spelt = append(s.Spelt, written.Kind)
		}
	}
}

// WithScope gives a scope to the downloads among some gaps. It does not change the list.
func WithScope(gaps []repograph.Gap, scope repograph.Scope) []repograph.Gap {
	gaps = slices.Clone(gaps)
	for i, gap := range gaps {
		if gap.Remote != nil && gap.Remote.Kind == repograph.RemoteChart {
			gaps[i].Scope = scope
		}
	}
	return gaps
}
