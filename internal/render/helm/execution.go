package helm

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// execution is the circumstances in which templates run, and what they asked of them.
type execution struct {
	release      Release
	capabilities *common.Capabilities
	// later gives the run another time, other random values and, if Helm installs it, the next revision.
	later, upgrade bool

	usedRandomOrTime, lookedUp, assumedAPIs bool
}

// manifests runs the templates once.
func (e *execution) manifests(c *chartFiles) ([]*repograph.Manifest, *fault) {
	options := common.ReleaseOptions{Name: e.release.Name, Namespace: e.release.Namespace, Revision: 1, IsInstall: !e.upgrade, IsUpgrade: e.upgrade}
	if e.later && e.release.Installed {
		options.Revision++
	}
	// Helm's own validation would download the schemas that the chart's refers to.
	values, err := util.ToRenderValuesWithSchemaValidation(c.Chart, e.release.Values, options, e.capabilities, true)
	if err != nil {
		return nil, &fault{message: c.valuesFailure(err).Message, syntax: true}
	}
	outputs, err := e.run(c, values)
	if err != nil {
		return nil, c.templateFault(err)
	}
	if !e.release.SkipCRDs {
		for _, crd := range c.CRDObjects() {
			outputs[filepath.ToSlash(crd.Filename)] = string(crd.File.Data)
		}
	}
	var manifests []*repograph.Manifest
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		found, fault := c.parse(name, outputs[name], e.release.RefusesEmpty)
		if fault != nil {
			return nil, fault
		}
		manifests = append(manifests, found...)
	}
	if e.release.SkipTests {
		manifests = slices.DeleteFunc(manifests, isTest)
	}
	return manifests, nil
}

// run returns the output of each template.
func (e *execution) run(c *chartFiles, values common.Values) (map[string]string, error) {
	box := &sandbox.Sandbox{IsSecondRun: e.later}
	functions := box.Functions()
	functions["lookup"] = func(_, _, _, _ string) Values { e.lookedUp = true; return Values{} }
	var outputs map[string]string
	if err := box.Run(func() (size int, err error) {
		outputs, err = engine.Engine{CustomTemplateFuncs: functions}.Render(c.Chart, values)
		for _, output := range outputs {
			size += len(output)
		}
		return size, err
	}); err != nil {
		return nil, err
	}
	e.usedRandomOrTime = box.UsedRandomOrTime
	return outputs, nil
}

// parsedOutputs has the manifests of each template's output, by its digest. Most templates give the same text in
// every cluster, in both revisions and in each probe of the values.
var parsedOutputs sync.Map

// parse returns the manifests of a template's output, as copies that the caller may change.
func (c *chartFiles) parse(name, output string, refusesEmpty bool) ([]*repograph.Manifest, *fault) {
	key := fmt.Sprint(refusesEmpty, tree.Digest([]byte(output)))
	parsed, known := parsedOutputs.Load(key)
	if !known {
		found, fault := c.parseDocuments(name, output, refusesEmpty)
		if fault != nil {
			return nil, fault
		}
		parsed, _ = parsedOutputs.LoadOrStore(key, found)
	}
	var manifests []*repograph.Manifest
	for _, shared := range parsed.([]*repograph.Manifest) {
		m := *shared
		m.Origin = c.templates[name].origin
		manifests = append(manifests, &m)
	}
	return manifests, nil
}

// parseDocuments reads a template's output. Helm splits it into documents as text, which forgives more than YAML does.
func (c *chartFiles) parseDocuments(name, output string, refusesEmpty bool) ([]*repograph.Manifest, *fault) {
	documents := releaseutil.SplitManifests(output)
	keys := releaseutil.BySplitManifestsOrder(slices.Collect(maps.Keys(documents)))
	sort.Sort(keys)
	var manifests []*repograph.Manifest
	for _, key := range keys {
		found, syntaxErr := manifest.Parse([]byte(strings.TrimSpace(documents[key]) + "\n"))
		if syntaxErr != nil {
			return nil, c.outputFault(name, documents[key], syntaxErr)
		}
		for _, m := range found {
			if string(m.JSON) == "{}" && !refusesEmpty {
				continue
			}
			if m.Kind == "" {
				return nil, c.outputFault(name, documents[key], &manifest.SyntaxError{Line: 1, Message: "a document has no kind"})
			}
			manifests = append(manifests, m)
		}
	}
	return manifests, nil
}

// markVarying sets NameVaries on the objects that a later render would not give under the same name.
// Where lookup finds nothing, it also sets the fields in which the others would differ.
func (e *execution) markVarying(c *chartFiles, manifests []*repograph.Manifest) {
	installed := e.release.Installed
	asksUpgrade := installed && (c.mentions(".IsInstall") || c.mentions(".IsUpgrade"))
	if !e.usedRandomOrTime && !asksUpgrade && (!installed || !c.mentions(".Revision") && !valuesMention(c, e.release.Values, ".Revision")) {
		return
	}
	next := execution{release: e.release, capabilities: e.capabilities, later: true, upgrade: asksUpgrade}
	later, fault := next.manifests(c)
	if fault != nil && next.upgrade {
		// Many charts refuse an upgrade when lookup finds no password.
		next.upgrade = false
		later, fault = next.manifests(c)
	}
	if fault != nil {
		return
	}
	twins := map[repograph.ID][]*repograph.Manifest{}
	for _, m := range later {
		twins[identify(m)] = append(twins[identify(m)], m)
	}
	for _, m := range manifests {
		same := twins[identify(m)]
		if m.NameVaries = len(same) == 0; len(same) == 1 && !installed {
			m.Varying = varyingFields(m, same[0])
		}
	}
}

// varyingFields returns the fields in which two renders of an object differ. If a key is itself generated,
// the mapping that holds it stands for it.
func varyingFields(first, later *repograph.Manifest) []repograph.Path {
	fields := manifest.Differences(first, later)
	if len(fields) == 0 {
		return nil
	}
	one, other := manifest.FieldsOf(first), manifest.FieldsOf(later)
	for i, field := range fields {
		for steps := field.Steps(); len(steps) > 1 && (field.ValueIn(one) == nil || field.ValueIn(other) == nil); {
			steps = steps[:len(steps)-1]
			field = repograph.Path("").Append(steps...)
		}
		fields[i] = field
	}
	return slices.Compact(fields)
}
