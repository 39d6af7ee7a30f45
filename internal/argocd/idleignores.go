package argocd

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// idleIgnores finds the entries of an Application's ignoreDifferences that can match nothing as they are written.
// An entry that only finds no object or field is left alone, since it may be for what the cluster adds.
func idleIgnores(g *repograph.Graph, app *repograph.Owner) []repograph.Remark {
	if app.ID.GroupKind() != Application {
		return nil
	}
	var remarks []repograph.Remark
	for i, rule := range appOf(app.Object.Manifest).IgnoreDifferences {
		add := func(field repograph.Path, text, why, help string) {
			remarks = append(remarks, repograph.Remark{
				Subjects: slices.Compact([]repograph.ID{app.ID, app.Author().ID}),
				Cause:    strings.Join([]string{app.Author().ID.Qualified(), rule.Group, rule.Kind, text}, " "),
				Mistake: repograph.Mistake{
					At:      app.Object.At(repograph.Path("spec.ignoreDifferences").Index(i).Append(field.Steps()...)),
					Message: "this entry of ignoreDifferences in " + app.Author().ID.Title() + " ignores nothing: " + why, Help: help,
				},
			})
		}
		if meant := rule.meantObject(g, app); meant != nil {
			id := meant.ID
			add("kind", "", fmt.Sprintf("it names the kind %s of group %q, and %s is of group %q", rule.Kind, rule.Group, id.Title(), id.Group),
				fmt.Sprintf("write `group: %q` and `kind: %s`", id.Group, id.Kind))
		}
		for j, pointer := range rule.JSONPointers {
			if help := rule.pointerFault(pointer, app); help != "" {
				add(repograph.Path("jsonPointers").Index(j), pointer, pointer+" is no JSON pointer to a field", help)
			}
		}
		for j, expression := range rule.JQPathExpressions {
			if _, err := gojq.Parse("del(" + expression + ")"); err != nil && !unknown.Has(expression) {
				add(repograph.Path("jqPathExpressions").Index(j), expression, "Argo CD can't parse "+expression+", and fails to compare",
					`write a jq path, such as .metadata.annotations["example.com/key"]`)
			}
		}
	}
	return remarks
}

// meantObject returns an object of an Application that an entry misses only by its group or by the case of its kind, or nil.
func (r ignoreRule) meantObject(g *repograph.Graph, app *repograph.Owner) *repograph.Object {
	i := slices.IndexFunc(app.Objects, func(object *repograph.Object) bool {
		return strings.EqualFold(object.ID.Kind, r.Kind) && r.takesName(object.ID)
	})
	if i < 0 || r.takesKind(app.Objects[i].ID) || unknown.Has(r.Group) {
		return nil
	}
	// Many Applications share one list, so an entry may be for a kind of the same name that others have.
	if !app.Complete() && strings.Contains(r.Group, ".") && !strings.Contains(r.Group, "/") {
		return nil
	}
	for object := range g.Objects() {
		if r.takesKind(object.ID) {
			return nil
		}
	}
	return app.Objects[i]
}

var (
	bracketIndex = regexp.MustCompile(`\[[\d*]*\]`)
	// belowMarker matches a pointer that goes on below a label or an annotation, which are strings.
	belowMarker = regexp.MustCompile(`/metadata/(labels|annotations)/[^/]+/.`)
)

// pointerFault returns the remedy for a pointer that can lead to nothing, or "".
func (r ignoreRule) pointerFault(pointer string, app *repograph.Owner) string {
	const byPosition = "name an item of a list by its position, as in /containers/0/image, or use jqPathExpressions"
	switch {
	case pointer == "" || unknown.Has(pointer):
		return ""
	case !strings.HasPrefix(pointer, "/"):
		return "start it with a slash, and put one between its keys, as in /spec/replicas"
	case bracketIndex.MatchString(pointer):
		return byPosition
	case strings.Contains(pointer+"/", "/*/"):
		return "a pointer has no wildcard, so use jqPathExpressions"
	case belowMarker.MatchString(pointer):
		return "write ~1 for the slash in the key"
	}
	keys := controller.IgnoredAt([]string{pointer}, repograph.Ref{})[0].Keys
	if strings.Contains(keys[0], ".") {
		return "put a slash between its keys, as in /spec/replicas"
	}
	if strings.Contains(r.Kind, "*") {
		return "" // it may fit another kind
	}
	for _, object := range app.Objects {
		if r.takesKind(object.ID) && r.takesName(object.ID) && namesItemByKey(manifest.FieldsOf(object.Manifest), keys) {
			return byPosition
		}
	}
	return ""
}

// namesItemByKey reports whether some keys lead to a list, and go on with no position.
func namesItemByKey(value any, keys []string) bool {
	for _, key := range keys {
		if _, isList := value.([]any); isList {
			if _, err := strconv.Atoi(key); err != nil {
				return true
			}
		}
		value = repograph.Step{Key: key}.ValueIn(value)
	}
	return false
}
