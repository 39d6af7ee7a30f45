package manifest

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Definition is what a CRD says of its type.
type Definition struct {
	Kind       repograph.GroupKind
	Namespaced bool
}

// DefinitionOf reads a CRD.
func DefinitionOf(crd *repograph.Manifest) Definition {
	var document struct {
		Spec struct {
			Group, Scope string
			Names        struct{ Kind string }
		}
	}
	data := crd.JSON
	// The keys are sorted, so the schemas, which can take megabytes, come last.
	if head, _, cut := bytes.Cut(data, []byte(`,"versions":[`)); cut {
		data = append(slices.Clip(head), "}}"...)
	}
	_ = json.Unmarshal(data, &document) // a broken CRD defines no type
	spec := document.Spec
	return Definition{repograph.GroupKind{Group: spec.Group, Kind: spec.Names.Kind}, spec.Scope != "Cluster"}
}

// Version is one version of a CRD.
type Version struct {
	Name    string `json:"name"`
	Served  bool   `json:"served"`
	Storage bool   `json:"storage"`
}

// VersionsOf returns the versions of a CRD. It reads the whole document, once.
func VersionsOf(crd *repograph.Manifest) []Version {
	return Spec[struct {
		Versions []Version `json:"versions"`
	}](crd).Versions
}
