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
	Steps          []setTemplates
	Inputs         []manifest.Fields
	InputsFrom     []struct{ Name string }
	InputStrategy  struct{ Name string }
	CommonMetadata commonMetadata
}

type setTemplates struct {
	Resources         []json.RawMessage
	ResourcesTemplate string
}

// setRecipe is all that a ResourceSet's output depends on.
type setRecipe struct {
	Templates []setTemplate
	Inputs    []manifest.Fields
	Metadata  commonMetadata
}

type setTemplate struct{ Field, Text string }

func renderResourceSet(rev *controller.Revision, live controller.Live, owner *repograph.Owner) controller.Output {
	var document struct{ Spec resourceSetSpec }
	owner.Object.Manifest.Decode(&document)
	spec := document.Spec
	out := controller.Output{Handle: handleSetObject, Owner: repograph.Owner{Prunes: true, Guard: setGuard, ReplaceJob: setForce}}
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

// inputs gives the inline inputs and those of static providers, and reports whether that is all.
func (s resourceSetSpec) inputs(live controller.Live, set repograph.ID) ([]manifest.Fields, bool) {
	inputs := s.Inputs
	for _, from := range s.InputsFrom {
		var provider struct {
			Spec struct {
				Type          string
				DefaultValues manifest.Fields
			}
		}
		if m := live.Find(providerKind.Named(set.Cluster, set.Namespace, from.Name)); m != nil {
			m.Decode(&provider)
		}
		if provider.Spec.Type != "Static" {
			return nil, false
		}
		inputs = append(inputs, provider.Spec.DefaultValues)
	}
	if len(inputs) == 0 {
		inputs = append(inputs, nil)
	}
	for i, input := range inputs {
		// The operator adds these two; the id is a hash that it computes.
		inputs[i] = manifest.Fields{
			"id":       placeholder(fmt.Sprint("input_", i)),
			"provider": manifest.Fields{"apiVersion": operatorGroup + "/v1", "kind": set.Kind, "name": set.Name, "namespace": set.Namespace},
		}
		maps.Copy(inputs[i], input)
	}
	return inputs, true
}

func (t setTemplates) list(field string) []setTemplate {
	var templates []setTemplate
	for i, resource := range t.Resources {
		text, _ := yaml.JSONToYAML(resource) // it was cut from valid JSON
		templates = append(templates, setTemplate{fmt.Sprintf("%s.resources[%d]", field, i), string(text)})
	}
	if t.ResourcesTemplate != "" {
		templates = append(templates, setTemplate{field + ".resourcesTemplate", t.ResourcesTemplate})
	}
	return templates
}

func (r setRecipe) render() memo.Build {
	var build memo.Build
	seen := map[repograph.ID]bool{}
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
				if m.Origin.Field = template.Field; !seen[id] && marked(m, setPaused) == "" {
					seen[id], build.Manifests = true, append(build.Manifests, r.Metadata.apply(m))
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
		Action: controller.Delete, Guard: setGuard, Remedy: guardFirst(setGuard),
		Why: []repograph.Evidence{{Message: fmt.Sprintf(why, owner.ID.Title()), At: owner.Ref("metadata.name")}},
	}
	if h.Next != nil && !h.Stays() && h.Base.Owner(h.Next.Owner.ID) != nil {
		verdict.Action = controller.Race
	}
	return verdict
}
