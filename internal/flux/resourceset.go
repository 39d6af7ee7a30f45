package flux

import (
	"encoding/json"
	"fmt"
	"maps"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	setGuard  = repograph.Annotation{Key: operatorGroup + "/prune", Value: "disabled"}
	setForce  = repograph.Annotation{Key: operatorGroup + "/force", Value: "enabled"}
	setPaused = repograph.Annotation{Key: operatorGroup + "/reconcile", Value: "disabled"}

	providerKind = repograph.GroupKind{Group: operatorGroup, Kind: "ResourceSetInputProvider"}
)

type resourceSetSpec struct {
	setTemplates
	Steps      []setTemplates    `json:"steps"`
	Inputs     []manifest.Fields `json:"inputs"`
	InputsFrom []struct {
		Name string `json:"name"`
	} `json:"inputsFrom"`
	InputStrategy struct {
		Name string `json:"name"`
	} `json:"inputStrategy"`
	CommonMetadata commonMetadata `json:"commonMetadata"`
}

type setTemplates struct {
	Resources         []json.RawMessage `json:"resources"`
	ResourcesTemplate string            `json:"resourcesTemplate"`
}

// setRecipe is all that a ResourceSet's output depends on.
type setRecipe struct {
	Templates []setTemplate
	Inputs    []manifest.Fields
	Metadata  commonMetadata
}

type setTemplate struct{ Step, Field, Text string }

func renderResourceSet(rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	spec := manifest.Spec[resourceSetSpec](owner.Object.Manifest)
	out := controller.Output{Handle: handleSetObject, Owner: repograph.Owner{Prunes: true, Guard: setGuard, ReplaceJob: setForce}}
	isPaused := marked(owner.Object.Manifest, setPaused) != ""
	out.Owner.Manual, out.Owner.Suspended = isPaused, isPaused
	out.Owner.HowToStop = fmt.Sprintf("first merge `%s` on it, after which it can be deleted without its objects", setPaused)
	inputs, complete := spec.inputs(live, owner.ID)
	if !complete || spec.InputStrategy.Name == "Permute" {
		out.Build = memo.Unknown(repograph.GapOutsideGit, "its inputs are worked out in the cluster")
		return out
	}
	r := setRecipe{Templates: spec.list("spec"), Inputs: inputs, Metadata: spec.CommonMetadata}
	for i, step := range spec.Steps {
		r.Templates = append(r.Templates, step.list(fmt.Sprintf("spec.steps[%d]", i))...)
	}
	out.Build = rev.Cache.Build(rev.View(rev.Files), r, func(*tree.View) memo.Build { return r.render() })
	return out
}

// inputs returns the inline inputs and those of static providers, and reports whether that is all.
func (s resourceSetSpec) inputs(live controller.Live, set repograph.ID) ([]manifest.Fields, bool) {
	var inputs []manifest.Fields
	add := func(provider repograph.ID, values manifest.Fields) {
		// The operator adds these two; the id is a hash that it computes.
		input := manifest.Fields{
			"id":       unknown.New(fmt.Sprint("input_", len(inputs))),
			"provider": manifest.Fields{"apiVersion": operatorGroup + "/v1", "kind": provider.Kind, "name": provider.Name, "namespace": provider.Namespace},
		}
		maps.Copy(input, values)
		inputs = append(inputs, input)
	}
	for _, values := range s.Inputs {
		add(set, values)
	}
	for _, from := range s.InputsFrom {
		id := providerKind.Named(set.Cluster, set.Namespace, from.Name)
		provider := manifest.Spec[struct {
			Type          string          `json:"type"`
			DefaultValues manifest.Fields `json:"defaultValues"`
		}](live.Find(id))
		if provider.Type != "Static" {
			return nil, false
		}
		add(id, provider.DefaultValues)
	}
	if len(inputs) == 0 {
		add(set, nil)
	}
	return inputs, true
}

func (t setTemplates) list(field string) []setTemplate {
	var templates []setTemplate
	for i, resource := range t.Resources {
		text, _ := yaml.JSONToYAML(resource) // it was cut from valid JSON
		templates = append(templates, setTemplate{field, fmt.Sprintf("%s.resources[%d]", field, i), string(text)})
	}
	if t.ResourcesTemplate != "" {
		templates = append(templates, setTemplate{field, field + ".resourcesTemplate", t.ResourcesTemplate})
	}
	return templates
}

func (r setRecipe) render() memo.Build {
	var build memo.Build
	stepOf := map[repograph.ID]string{}
	for _, template := range r.Templates {
		texts, err := executeForEach(template.Text, r.Inputs)
		if err != nil {
			return templateFault(template.Field, err)
		}
		for _, text := range texts {
			manifests, err := manifest.Parse([]byte(text))
			if err != nil {
				return templateFault(template.Field, err)
			}
			for _, m := range manifests {
				id := manifest.GroupKind(m).Named("", m.Namespace, m.Name)
				m.Origin.Field = template.Field
				switch step, seen := stepOf[id]; {
				case marked(m, setPaused) != "":
				case !seen:
					stepOf[id], build.Manifests = template.Step, append(build.Manifests, r.Metadata.apply(m))
				case step != template.Step:
					return memo.Failed(repograph.Failure{Message: "two of its steps make " + id.Title(), Help: "leave it to one step", Field: template.Field})
				}
			}
		}
	}
	return build
}

func handleSetObject(object *repograph.Object) repograph.Handling {
	guarded := marked(object.Manifest, setGuard) != ""
	h := repograph.Handling{Guarded: guarded, OutlivesOwner: guarded, Restored: true, Apply: repograph.NormalizedServerSideApply}
	if field := marked(object.Manifest, setForce); field != "" {
		h.Update, h.Why = repograph.Forced, repograph.Evidence{Message: "it asks for force", At: object.Ref(field)}
		h.Remedy = "remove " + setForce.Key + " from it"
	}
	return h
}

// decideResourceSet needs no stale run, since a ResourceSet reads no files.
func decideResourceSet(h controller.Handover) controller.Verdict {
	owner := h.Object.Owner
	active := func(o *repograph.Owner) bool { return o != nil && marked(o.Object.Manifest, setPaused) == "" }
	movesUp := h.Next != nil && owner.Parent() != nil && h.Next.Owner.ID == owner.Parent().ID
	why := "%s prunes what leaves it"
	switch {
	case h.Object.Handling.Guarded:
		return controller.Verdict{}
	case h.OwnerFate.Lost() && active(owner) && !movesUp:
		why = "%s deletes its objects when it is deleted"
	case h.Stays() || !active(h.Successor):
		return controller.Verdict{}
	case !h.Current.Drops(h.Object.ID):
		return controller.Verdict{Action: controller.Unknown}
	}
	verdict := controller.Verdict{
		Action: controller.Delete, Guard: setGuard, Remedy: guardFirst(setGuard, h.Object),
		Why: []repograph.Evidence{{Message: fmt.Sprintf(why, owner.ID.Title()), At: owner.Ref("metadata.name")}},
	}
	if h.Next != nil && !h.Stays() && h.Base.Owner(h.Next.Owner.ID) != nil {
		verdict.Action = controller.Race
	}
	return verdict
}
