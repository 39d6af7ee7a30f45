package cli

import (
	"bufio"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) printObjects(session *vet.Session, graph *repograph.Graph, objects []*repograph.Object, format string) error {
	masker := mask.New(graph)
	for _, object := range objects {
		masker.Learn(object)
	}
	document := func(object *repograph.Object) manifest.Fields {
		fields := masker.Document(object)
		if object.Manifest.Encrypted {
			delete(fields, "sops") // decryption removes it, and no schema has it
		}
		return fields
	}
	if format == "json" {
		change := &repograph.Change{Base: graph, Head: graph}
		return a.printJSONObjects(objects, document, locate.New(change, nil, session.HeadFiles()))
	}
	type appliedAs struct {
		manifest  *repograph.Manifest
		namespace string
	}
	out := bufio.NewWriter(a.stdout)
	texts := map[appliedAs][]byte{} // clusters share most of their manifests
	for _, object := range objects {
		key := appliedAs{object.Manifest, object.ID.Namespace}
		if texts[key] == nil {
			var err error
			if texts[key], err = safeYAML(document(object)); err != nil {
				return fmt.Errorf("%s: %w", object.ID, err)
			}
		}
		fmt.Fprintf(out, "---\n# %s\n%s", escape.Line(object.Owner.ID.String()+" in "+object.ID.Cluster), texts[key])
	}
	return out.Flush()
}

func safeYAML(fields manifest.Fields) ([]byte, error) {
	text, err := yaml.Marshal(fields)
	if err != nil || escape.Lines(string(text)) != string(text) {
		// JSON is YAML too, and can spell what a terminal or a CI runner would act on.
		return escape.JSON(fields)
	}
	return text, nil
}

type renderedObjects struct {
	Version int              `json:"version"`
	Objects []renderedObject `json:"objects"`
}

type renderedObject struct {
	Cluster string          `json:"cluster"`
	Owner   string          `json:"owner"`
	Source  renderedSource  `json:"source"`
	Object  manifest.Fields `json:"object"`
}

type renderedSource struct {
	Repository string `json:"repository,omitempty"`
	Path       string `json:"path"`
	Line       int    `json:"line"`
	// Template is the file inside a downloaded chart or base.
	Template string `json:"template,omitempty"`
}

func (a *app) printJSONObjects(objects []*repograph.Object, document func(*repograph.Object) manifest.Fields, locator *locate.Locator) error {
	all := renderedObjects{Version: 1, Objects: []renderedObject{}}
	for _, object := range objects {
		place := locator.Find(object.Ref(""))
		source := renderedSource{Line: place.Line, Template: place.Template}
		source.Repository, source.Path = repograph.SplitRepository(place.Path)
		all.Objects = append(all.Objects, renderedObject{object.ID.Cluster, object.Owner.ID.String(), source, document(object)})
	}
	text, err := escape.JSON(all)
	if err == nil {
		_, err = a.stdout.Write(text)
	}
	return err
}
