package kustomize

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// plan is every kustomization file of a build, read ahead of kustomize. That finds a missing
// path at its line, and takes out what kustomize would fetch or run.
type plan struct {
	spec  Spec
	files *files
	// renderChart is called for each entry of helmCharts.
	renderChart func(*inflation) memo.Build
	// layers has the top first.
	layers      []*layer
	byDir       map[string]*layer
	gaps        []repograph.Gap
	patchFiles  []string
	chartValues []repograph.ChartValues
	neededFlags []memo.NeededFlag
	// resources are the absolute paths of the files that must hold objects.
	resources []string
	ownSchema bool
	// hasWritten and hasCharts are set if some objects come from no listed file: a program wrote them, or a chart.
	hasWritten, hasCharts bool
	// madeUnknown is set once a generator has given unknown values.
	madeUnknown bool
	// refusal is set when the build is past a limit.
	refusal *repograph.Gap
}

// layer is one kustomization file. Its paths are absolute.
type layer struct {
	types.Kustomization
	dir, file string
	generated bool
	// ownPatches counts the patches that the file has, before those of the overlay.
	ownPatches int
	// ownComponents does the same for components.
	ownComponents int
	// documents and inclusions count the documents and layers below it, each as often as it is included.
	documents, inclusions int
	// open is set while the layers below it are added.
	open bool
}

func newPlan(view *tree.View, spec Spec) *plan {
	return &plan{
		spec:  spec,
		files: &files{mounts: []*tree.View{view}, written: map[string][]byte{}},
		byDir: map[string]*layer{},

		renderChart: (*inflation).build,
	}
}

func (l *layer) encode() []byte {
	k := l.Kustomization
	k.MetaData = &types.ObjectMeta{} // it may have lost all its entries, and must not look empty
	data, _ := json.Marshal(k)       // it was decoded from JSON
	return data
}

func (p *plan) addTop() *repograph.Failure {
	dir := path.Join("/0", p.spec.Dir)
	top, failure := p.read(dir, p.spec.Generate)
	switch {
	case failure != nil:
		return failure
	case top == nil && !p.spec.Generate:
		return &repograph.Failure{Message: p.files.source(dir) + " has no kustomization file"}
	case top == nil:
		top = &layer{dir: dir, file: dir + "/kustomization.yaml", generated: true}
		top.FixKustomization()
		top.Resources = discover(p.files.mounts[0], p.spec.Dir, ".")
	}
	top.overlay(p.spec)
	return p.add(top, "")
}

// read returns the kustomization file of a directory, or nil if it has none.
func (p *plan) read(dir string, lenient bool) (*layer, *repograph.Failure) {
	view, rest := p.files.locate(dir)
	name, found := File(view, rest)
	if !found {
		return nil, nil
	}
	l := &layer{dir: dir, file: path.Join(dir, path.Base(name))}
	data, err := view.ReadFile(name)
	if errors.Is(err, tree.ErrUnreadable) {
		p.refusal = &repograph.Gap{Kind: repograph.GapUnreadable, Reason: err.Error()}
	}
	p.measure(name, data)
	if p.refusal != nil {
		return l, nil
	}
	if err == nil {
		err = l.decode(data, lenient)
	}
	l.FixKustomization()
	if err == nil && !lenient {
		err = l.CheckEmpty()
	}
	if err != nil {
		if failure := p.syntaxError(l.file, data); failure != nil {
			return nil, failure
		}
		return nil, p.invalid(l, err)
	}
	l.ownPatches, l.ownComponents = len(l.Patches), len(l.Components)
	return l, nil
}

// asJSON has each kustomization file that was read without an error, by its text. Many builds share a base,
// and JSON is much quicker to read again.
var asJSON sync.Map

func (l *layer) decode(data []byte, lenient bool) error {
	key := fmt.Sprint(lenient, tree.Digest(data))
	if known, isKnown := asJSON.Load(key); isKnown {
		return json.Unmarshal(known.([]byte), &l.Kustomization)
	}
	decode := l.Unmarshal
	if lenient {
		decode = func(data []byte) error { return yaml.Unmarshal(data, &l.Kustomization) }
	}
	if err := decode(data); err != nil {
		return err
	}
	encoded, err := json.Marshal(l.Kustomization)
	if err == nil && !bytes.Contains(data, []byte("[]")) { // an empty list would not survive
		asJSON.Store(key, encoded)
	}
	return err
}

// add records a layer and all below it. Namespace is that of the layers above, which charts inherit.
func (p *plan) add(l *layer, namespace string) *repograph.Failure {
	p.layers, p.byDir[l.dir] = append(p.layers, l), l
	l.open = true
	defer func() { l.open = false }()
	if l.Namespace != "" {
		namespace = l.Namespace
	}
	e := &entries{plan: p, layer: l, namespace: namespace}
	l.Resources = e.keep(l.Resources, e.resource)
	l.Components = e.components()
	l.Generators = e.keep(l.Generators, e.plugin)
	l.Transformers = e.keep(l.Transformers, e.plugin)
	l.Validators = nil // they change nothing
	e.patches()
	e.otherFiles()
	e.noteCharts()
	if e.failure == nil && len(l.HelmCharts) > 0 {
		return p.addCharts(l, namespace)
	}
	return e.failure
}

func (p *plan) addCharts(l *layer, namespace string) *repograph.Failure {
	if !p.spec.RunsPlugins {
		return &repograph.Failure{
			Message: "helmCharts needs --enable-helm, which the controller does not set",
			Help:    "install the chart with a HelmRelease",
			Path:    p.files.source(l.file), Text: "helmCharts",
		}
	}
	p.hasCharts = true
	view, dir := p.files.locate(l.dir)
	k := l.Kustomization
	k.Namespace = namespace
	charts := p.inflateCharts(view, dir, &k)
	if charts.Failure != nil {
		return charts.Failure
	}
	const name = ".inflated-charts.yaml"
	p.gaps, p.chartValues = append(p.gaps, charts.Gaps...), append(p.chartValues, charts.ChartValues...)
	p.files.written[path.Join(l.dir, name)] = append(encode(charts.Manifests), '\n')
	l.Resources, l.HelmCharts, l.HelmGlobals = append(l.Resources, name), nil, nil
	return nil
}

// syntaxError words what is wrong with a file of the build, or gives nil.
func (p *plan) syntaxError(file string, data []byte) *repograph.Failure {
	_, err := manifest.Parse(data)
	if err == nil {
		return nil
	}
	source := p.files.source(file)
	return &repograph.Failure{
		Message: fmt.Sprintf("%s is not a valid manifest: %s", path.Base(file), err.Message),
		Path:    source, Line: err.Line,
	}
}

// discover lists a directory's manifests as Flux does where there is no kustomization file.
func discover(view *tree.View, top, below string) []string {
	var found []string
	for _, name := range view.List(path.Join(top, below)) {
		entry := path.Join(below, name)
		full := path.Join(top, entry)
		if !view.IsDir(full) {
			if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
				found = append(found, "./"+entry)
			}
		} else if _, whole := File(view, full); whole {
			found = append(found, "./"+entry)
		} else if !view.IsSymlink(full) {
			found = append(found, discover(view, top, entry)...)
		}
	}
	return found
}

// Reach returns the files and directories that a directory's build lists as resources, at any
// depth, without building it. After a fault it gives what was found up to there.
func Reach(view *tree.View, dir string) []string {
	p := newPlan(view, Spec{Dir: dir, Generate: true})
	_ = p.addTop()
	reached := slices.Clone(p.resources)
	for _, l := range p.layers {
		reached = append(reached, l.dir)
	}
	reached = slices.DeleteFunc(reached, func(name string) bool { return !strings.HasPrefix(name, "/0/") })
	for i, name := range reached {
		reached[i] = name[len("/0/"):]
	}
	return reached
}
