package alone

import (
	"cmp"
	"path"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// tool is what renders a build.
type tool string

const (
	kustomizeTool tool = "kustomize"
	helmTool      tool = "helm"
	// plainTool takes the objects of one file as they are written.
	plainTool tool = "plain"
	// syntaxTool only parses a file, such as a patch or a values file.
	syntaxTool tool = "syntax"
	// restTool renders nothing. It stands for all else that is in the cluster.
	restTool tool = "rest"
)

// build is what gets rendered in place of an unknown owner. It is the spec of a stand-in.
type build struct {
	Tool tool `json:"tool"`
	// File is a kustomization file, a Chart.yaml, or the one file that is read.
	File string `json:"file"`
	// Values is a values file that a chart gets on top of its own.
	Values string `json:"values,omitempty"`
	// IsPartial is set where something else may add fields to the objects.
	IsPartial bool `json:"isPartial,omitempty"`
	// IsPiece is set for what seems written to be merged with more, so that its objects may lack fields: a patch, or a base.
	IsPiece bool `json:"isPiece,omitempty"`
	// Dir is set for a plain file that shares a cluster with the others of its directory.
	Dir string `json:"dir,omitempty"`
}

// name is the path by which a report knows the build.
func (b build) name() string {
	switch {
	case b.Values != "":
		return b.Values
	case b.Tool == kustomizeTool || b.Tool == helmTool:
		return path.Dir(b.File)
	}
	return b.File
}

// id gives each build a cluster of its own, since nothing says that two of them are applied together.
func (b build) id() repograph.ID {
	return repograph.Build.Named(string(b.Tool)+":"+cmp.Or(b.Dir, b.name()), "", b.name())
}

// root returns the stand-in that renders a build under an identity.
func (b build) root(id repograph.ID) controller.Root {
	m, _ := manifest.New(manifest.Fields{ // all of it is valid JSON
		"apiVersion": id.Group + "/v1", "kind": id.Kind, "metadata": manifest.Fields{"name": id.Name}, "spec": b,
	})
	m.Origin.Path = cmp.Or(b.Values, b.File)
	return controller.Root{Cluster: id.Cluster, Manifest: m, Assumed: true}
}

func buildOf(standIn *repograph.Owner) build { return *manifest.Spec[build](standIn.Object.Manifest) }
