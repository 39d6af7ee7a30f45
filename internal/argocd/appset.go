package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const templateField = "spec.template"

// expansion is all that the Applications of a set depend on.
type expansion struct {
	Namespace string
	Spec      setSpec
	// Rows holds the parameters that each generator gives.
	Rows [][]row
}

// setWithoutFiles is all that a set with no git generator depends on.
type setWithoutFiles struct {
	Manifest            []byte
	Namespace, Clusters string
	ListsAllClusters    bool
}

func (r *renderer) applicationSet() controller.Output {
	spec := setOf(r.owner.Object.Manifest)
	policy := r.policyOf(spec)
	r.learned.Prunes, r.learned.NeverUpdates = policy.deletes(), !policy.updates()
	r.learned.Assumptions = r.lackedLabels(spec)
	build := r.applications(spec)
	build.Manifests = slices.DeleteFunc(build.Manifests, r.isForAnotherInstance)
	build.Manifests = r.asUpdated(spec, policy, build.Manifests)
	slices.Sort(build.Inputs)
	build.Inputs = slices.Compact(build.Inputs)
	return controller.Output{Build: build, Namespace: r.owner.ID.Namespace, ReachesAnyCluster: true, Handle: func(*repograph.Object) repograph.Handling {
		return repograph.Handling{Restored: true}
	}}
}

// applications returns a build whose lists the caller may change.
func (r *renderer) applications(spec *setSpec) memo.Build {
	view := r.rev.View(r.rev.Files)
	var build memo.Build
	if hasGenerator(spec.Generators, "git") {
		// Its generators read files outside the view, so only what follows from their rows is cached.
		add(&build, r.expand(spec, func(e expansion) memo.Build { return r.rev.Cache.Build(view, e, e.render) }))
		return build
	}
	settings := setWithoutFiles{Manifest: r.owner.Object.Manifest.JSON, Namespace: r.owner.ID.Namespace, ListsAllClusters: r.knowsAllClusters()}
	if hasGenerator(spec.Generators, "clusters") {
		settings.Clusters = fmt.Sprintf("%#v", r.registered())
	}
	add(&build, r.rev.Cache.Build(view, settings, func(view *tree.View) memo.Build {
		return r.expand(spec, func(e expansion) memo.Build { return e.render(view) })
	}))
	return build
}

// expand runs the generators, and has their rows rendered.
func (r *renderer) expand(spec *setSpec, render func(expansion) memo.Build) memo.Build {
	g := &generation{renderer: r, templater: newTemplater(spec)}
	e := expansion{Namespace: r.owner.ID.Namespace, Spec: *spec}
	total := 0
	for i, generator := range spec.Generators {
		rows, err := g.generate(generator, nil)
		if total += len(rows); total > maxRows {
			err = errFanOut
		}
		if err != nil {
			add(&g.found, templateTrouble(err, fmt.Sprintf("spec.generators[%d]", i)))
			return g.found
		}
		e.Rows = append(e.Rows, rows)
	}
	if e.Rows != nil {
		add(&g.found, render(e))
	}
	return g.found
}

// isForAnotherInstance recognises the Application of a listed cluster whose path does not exist.
// Environments often share one list, of which each registers only some clusters.
func (r *renderer) isForAnotherInstance(app *repograph.Manifest) bool {
	return app.Inferred == repograph.ListedCluster && slices.ContainsFunc(sourceUses(app), func(use controller.SourceUse) bool {
		home := r.locate(use.URL, use.Dir).Revision
		return home != nil && home.Follows(use.Ref) && !home.View(home.Files).IsDir(use.Dir)
	})
}

// templateTrouble makes a gap of a limit of ours, and a failure of anything that stops Argo CD too.
func templateTrouble(err error, field string) memo.Build {
	if errors.Is(err, errFanOut) || sandbox.IsLimit(err) {
		return memo.Unknown(repograph.GapLimit, "it %v", err)
	}
	if inFile, ok := errors.AsType[*fileError](err); ok {
		return memo.Failed(inFile.Failure)
	}
	return memo.Failed(repograph.Failure{Message: err.Error(), Field: field})
}

func (e expansion) render(*tree.View) memo.Build {
	var build memo.Build
	t := newTemplater(&e.Spec)
	names := map[string]bool{}
	for i, rows := range e.Rows {
		template := overlaid(e.Spec.Template, generatorTemplate(e.Spec.Generators[i]))
		for _, row := range rows {
			app, field, err := e.application(t, template, row)
			if row.DescribedBy != "" && (err != nil || lacksParameter(app)) {
				row.Assumed = repograph.StandIn
				addGap(&build, e.partialClusterGap(row))
				app, field, err = e.application(t, template, row)
			}
			build.MadeUnknown = build.MadeUnknown || row.Assumed != repograph.NotInferred
			switch {
			case err != nil && (row.Assumed == repograph.NotInferred || sandbox.IsLimit(err) || errors.Is(err, errNoDictionary)):
				return templateTrouble(err, field)
			case err != nil || row.Assumed != repograph.NotInferred && slices.ContainsFunc(appOf(app).sources(), source.unresolved):
				addGap(&build, repograph.Gap{
					Kind: repograph.GapOutsideGit, Reason: "its source depends on values that are not in git",
					Key: "source", Reads: namedPaths(app), OfStandIn: true,
				})
			case row.Assumed == repograph.NotInferred && isRefusedName(app.Name):
				addGap(&build, repograph.Gap{Kind: repograph.GapFailedBuild, Reason: "it generates an Application whose name Kubernetes refuses: " + app.Name, Key: "refused " + app.Name})
			case !names[app.Name]:
				names[app.Name] = true
				build.Manifests = append(build.Manifests, app)
			case row.Assumed == repograph.NotInferred:
				build.Repeated = append(build.Repeated, Application.Named("", cmp.Or(app.Namespace, e.Namespace), app.Name))
				addGap(&build, repograph.Gap{Kind: repograph.GapFailedBuild, Reason: "it generates Application " + app.Name + " more than once; only the first is checked", Key: "twice " + app.Name})
			}
		}
	}
	return build
}

// lacksParameter reports whether an Application holds what a template gives for a cluster's absent label or annotation,
// or takes its source from a hidden one.
func lacksParameter(app *repograph.Manifest) bool {
	return unfilledParameter.Match(app.JSON) || slices.ContainsFunc(appOf(app).sources(), source.unresolved)
}

var unfilledParameter = regexp.MustCompile(`\\u003cno value\\u003e|\{\{\s*metadata\.`)

// isRefusedName reports whether no object can have a name. The controller then deletes nothing either.
func isRefusedName(name string) bool {
	return len(validation.IsDNS1123Subdomain(unknown.Replace(name, "x"))) > 0
}

func addGap(build *memo.Build, gap repograph.Gap) {
	i := slices.IndexFunc(build.Gaps, func(known repograph.Gap) bool { return known.Key == gap.Key && known.Reason == gap.Reason })
	if i < 0 {
		build.Gaps = append(build.Gaps, gap)
	} else if len(gap.Reads) > 0 {
		build.Gaps[i].Reads = slices.Compact(slices.Sorted(slices.Values(slices.Concat(build.Gaps[i].Reads, gap.Reads))))
	}
}

// generatorTemplate returns the template that a generator lays over the set's.
func generatorTemplate(generator manifest.Fields) manifest.Fields {
	for _, settings := range generator {
		settings, _ := settings.(manifest.Fields)
		if template, ok := settings["template"].(manifest.Fields); ok {
			return withoutBlanks(template)
		}
	}
	return nil
}

// application makes one Application. With an error, it gives the field that causes it.
func (e expansion) application(t *templater, template manifest.Fields, row row) (*repograph.Manifest, string, error) {
	filled, err := t.fillAll(template, row)
	if err != nil {
		return nil, templateField, err
	}
	app := filled.(manifest.Fields)
	metadata := manifest.Child(app, "metadata")
	if written, _ := metadata["finalizers"].([]any); len(written) == 0 && !e.Spec.SyncPolicy.PreserveResourcesOnDeletion {
		metadata["finalizers"] = []any{cascadeFinalizer}
	}
	if e.Spec.TemplatePatch != "" {
		if app, err = patched(t, app, e.Spec.TemplatePatch, row); err != nil {
			return nil, "spec.templatePatch", err
		}
	}
	app["apiVersion"], app["kind"] = group+"/v1alpha1", Application.Kind
	manifest.Child(app, "metadata")["namespace"] = e.Namespace
	if row.Assumed != repograph.NotInferred {
		nameStandInCluster(manifest.Child(app, "spec", "destination"), row.Cluster)
	}
	m, err := manifest.New(app)
	if err != nil {
		return nil, templateField, err
	}
	if m.Name == "" {
		return nil, templateField + ".metadata", errors.New("its template gives an Application no name")
	}
	m.Origin.Field, m.Inferred = templateField, row.Assumed
	return m, "", nil
}

// nameStandInCluster sends to one cluster the Applications whose generators select the same clusters.
func nameStandInCluster(destination manifest.Fields, name string) {
	for _, key := range []string{"server", "name"} {
		if text, _ := destination[key].(string); name != "" && unknown.Has(text) {
			delete(destination, "server")
			destination["name"] = name
		}
	}
}

// patched applies a templatePatch. It adds to the finalizers, and can't change the project.
func patched(t *templater, app manifest.Fields, patchTemplate string, row row) (manifest.Fields, error) {
	text, err := t.fill(patchTemplate, row)
	if err != nil {
		return nil, err
	}
	patches, syntaxErr := manifest.Parse([]byte(text))
	if syntaxErr != nil {
		return nil, fmt.Errorf("its templatePatch does not give YAML: %w", syntaxErr)
	}
	if len(patches) == 0 {
		return app, nil
	}
	before, _ := json.Marshal(app)                            // it came from JSON
	after, _ := jsonpatch.MergePatch(before, patches[0].JSON) // both are mappings
	result := convert[manifest.Fields](json.RawMessage(after))
	manifest.Child(result, "spec")["project"] = cmp.Or(manifest.Child(app, "spec")["project"], any(""))
	if added := patches[0].Finalizers; len(added) > 0 {
		all := slices.Concat(convert[[]string](manifest.Child(app, "metadata")["finalizers"]), added)
		slices.Sort(all)
		manifest.Child(result, "metadata")["finalizers"] = convert[[]any](slices.Compact(all))
	}
	return result, nil
}
