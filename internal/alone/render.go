package alone

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/helm"
	"github.com/gitopsvet/gitopsvet/internal/render/kustomize"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/schema"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// standIns is the controller of the owners that stand in for unknown ones. It is only asked to render.
type standIns struct {
	controller.Controller
	controllers controller.All
}

// withStandIns returns the controllers for a walk of builds. The real ones render the owners that a build holds.
func withStandIns(controllers controller.All) controller.All {
	all := controller.All{standIns{controllers: controllers}}
	for _, c := range controllers {
		all = append(all, inUnknownCluster{c, controllers})
	}
	return all
}

func (standIns) Engine() repograph.Engine { return "" }

func (standIns) Owns(kind repograph.GroupKind) bool { return kind == repograph.Build }

func (s standIns) Render(_ context.Context, rev *controller.Revision, _ controller.Live, owner *repograph.Owner) controller.Output {
	b := buildOf(owner)
	out := controller.Output{Build: b.render(rev), Handle: func(object *repograph.Object) repograph.Handling { return s.handle(b, object) }}
	out.Manifests = withUnknowns(out.Manifests, s.controllers)
	if out.Failure != nil {
		failure := *out.Failure // the build is shared
		failure.Path, failure.Help = cmp.Or(failure.Path, b.Values, b.File), cmp.Or(failure.Help, "correct it")
		out.Failure = &failure
	}
	return out
}

// handle assumes the most lenient way of applying an object.
func (s standIns) handle(b build, object *repograph.Object) repograph.Handling {
	m := object.Manifest
	handling := repograph.Handling{Merges: b.IsPartial || b.IsPiece}
	if b.Tool == plainTool && !b.IsPartial && object.ID.GroupKind() == repograph.Job {
		handling.Update = repograph.Replaced // whoever runs it by hand creates it anew
	}
	for _, c := range s.controllers {
		if markers, ok := c.(controller.MarkerReader); ok && markers.IsNeverPatched(m) {
			handling.Update = repograph.Replaced
		}
	}
	return handling
}

// inUnknownCluster is a real controller below a stand-in. The unknown owner above may give its owners variables.
type inUnknownCluster struct {
	controller.Controller
	controllers controller.All
}

func (c inUnknownCluster) Render(ctx context.Context, rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	out := c.Controller.Render(ctx, rev, live, owner)
	out.Manifests = withUnknowns(out.Manifests, c.controllers)
	return out
}

// placeholder matches what Flux, envsubst, a template or a person fills in: ${name}, $NAME, {{ name }} and <name>.
var placeholder = regexp.MustCompile(`\$\{(?:[^{}]|\{[^{}]*\})+\}|\$[A-Z][A-Z0-9_]+|\{\{.*?\}\}|<[A-Za-z][^<>]*>`)

// withUnknowns makes each placeholder an unknown value. An owner keeps those that its controller fills in.
func withUnknowns(manifests []*repograph.Manifest, controllers controller.All) []*repograph.Manifest {
	filled := make([]*repograph.Manifest, len(manifests))
	for i, m := range manifests {
		switch {
		case controllers.For(manifest.GroupKind(m)) != nil:
			filled[i] = controller.AsInstalled(m)
		case manifest.GroupKind(m) == repograph.CRD:
			filled[i] = m
		default:
			filled[i] = manifest.ReplaceTexts(m, func(_, text string) string {
				return placeholder.ReplaceAllStringFunc(text, func(found string) string { return unknown.New(strings.Trim(found, "${}<> ")) })
			})
		}
	}
	return filled
}

func (b build) render(rev *controller.Revision) memo.Build {
	view := rev.View(rev.Files)
	switch b.Tool {
	case kustomizeTool:
		spec := kustomize.Spec{Dir: path.Dir(b.File), RunsPlugins: true}
		built := rev.Cache.Build(view, spec, func(view *tree.View) memo.Build { return kustomize.Build(view, spec) })
		if b.IsPartial {
			built.Patches = nil // a component patches the objects of whoever includes it
		}
		return built
	case helmTool:
		settings := chart{path.Dir(b.File), b.Values, rev.KubernetesVersion}
		return rev.Cache.Build(view, settings, settings.render)
	case restTool:
		return memo.Build{Gaps: []repograph.Gap{{Kind: repograph.GapOutsideGit, Reason: "its cluster is unknown", Key: "cluster"}}}
	}
	content := rev.Index().Content(b.File)
	if content.Err != nil {
		failed := memo.Failed(repograph.Failure{
			Message: path.Base(b.File) + " is not valid YAML: " + content.Err.Message, Path: b.File, Line: content.Err.Line,
		})
		failed.Inputs = []string{b.File}
		return failed
	}
	if b.Tool == syntaxTool {
		return memo.Build{Inputs: []string{b.File}}
	}
	return rev.Cache.Build(view, b, b.readObjects)
}

func (b build) readObjects(view *tree.View) memo.Build {
	text, _ := view.ReadText(b.File) // the view remembers a file that can't be read
	documents, _ := manifest.Parse(text)
	var built memo.Build
	for _, m := range documents {
		if m.Kind == "" && m.APIVersion != "" && m.Name != "" {
			return memo.Failed(repograph.Failure{Message: "the object " + m.Name + " has no kind", Text: m.Name, Help: "add one"})
		}
		if !isForCluster(m) {
			continue
		}
		if !schema.KnowsKind(m.Kind) {
			m = withCommonMetadata(m)
		}
		built.Manifests = append(built.Manifests, source.Written(m, b.File))
	}
	return built
}

// isForCluster tells an object from the config of a tool that borrows apiVersion and kind, as Talos and Skaffold do.
func isForCluster(m *repograph.Manifest) bool {
	switch {
	case manifest.IsDump(m):
		return false
	case schema.KnowsKind(m.Kind):
		return m.APIVersion != "" || m.Name != ""
	}
	return m.Name != "" && schema.MayServe(m.APIVersion)
}

// withCommonMetadata keeps the fields of metadata that every object has. An unknown type may as well belong to a tool
// with fields of its own there, as Backstage has.
func withCommonMetadata(m *repograph.Manifest) *repograph.Manifest {
	return manifest.Edit(m, func(fields manifest.Fields) {
		maps.DeleteFunc(manifest.Child(fields, "metadata"), func(key string, _ any) bool {
			return key != "name" && key != "namespace" && key != "labels" && key != "annotations"
		})
	})
}

// chart is all that the render of a chart depends on besides its files.
type chart struct{ Dir, Values, KubeVersion string }

func (c chart) render(view *tree.View) memo.Build {
	// These are the names that helm template gives.
	release := helm.Release{Name: "release-name", Namespace: "default", KubeVersion: c.KubeVersion, Values: helm.Values{}}
	if c.Values != "" {
		var failure *repograph.Failure
		if release.Values, failure = helm.ReadValues(view, c.Values); failure != nil {
			return memo.Failed(*failure)
		}
	}
	return helm.Render(view, c.Dir, release)
}
