package cli

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/internal/output/why"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) whyCommand() *cobra.Command {
	var cluster string
	cmd := &cobra.Command{
		Use:   "why OBJECT|FILE",
		Short: "Explain where an object comes from, and what depends on it",
		Long: `Shows where an object is written, what patches it, its chain of owners, its guards, what uses it, and what
its deletion would take. OBJECT is Kind/namespace/name, Kind/name, namespace/name or a name. For a file, it
shows the owners that read it and the objects that it holds.`,
		Example: `  gitopsvet why PersistentVolumeClaim/db/data
  gitopsvet why apps/db/release.yaml --cluster clusters/prod`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.options.HeadOnly = true
			session, err := a.open(cmd, nil)
			if err != nil {
				return err
			}
			defer session.Close()
			graph, err := session.Head(cmd.Context())
			if err != nil {
				return err
			}
			if err := checkCluster(cluster, graph.Clusters()); err != nil {
				return err
			}
			return a.explainSubject(session, graph, args[0], cluster)
		},
	}
	a.headFlags(cmd)
	cmd.Flags().StringVar(&cluster, "cluster", "", "look only in the cluster `NAME`")
	return cmd
}

func (a *app) explainSubject(session *vet.Session, graph *repograph.Graph, subject, cluster string) error {
	explainer := why.New(graph, session.HeadFiles(), session.Deletions(graph))
	explainer.Colored = a.color()
	var objects []*repograph.Object
	if file, isFile := fileInRepository(session, subject); isFile {
		objects = explainer.File(file)
	} else {
		var err error
		if objects, err = findObjects(graph, subject, cluster); err != nil {
			return err
		}
	}
	type sameObject struct {
		id       repograph.ID
		manifest string
	}
	clusters := map[sameObject][]string{}
	objects = slices.DeleteFunc(objects, func(object *repograph.Object) bool {
		if cluster != "" && object.ID.Cluster != cluster {
			return true
		}
		key := sameObject{object.ID.In(""), string(object.Manifest.JSON)}
		clusters[key] = append(clusters[key], object.ID.Cluster)
		return len(clusters[key]) > 1
	})
	for _, object := range objects {
		explainer.Object(object, union(clusters[sameObject{object.ID.In(""), string(object.Manifest.JSON)}]))
	}
	_, err := io.WriteString(a.stdout, escape.Commands(strings.TrimSuffix(explainer.String(), "\n")))
	return err
}

// fileInRepository reads a name as a path from the current directory, or from the top of the repository.
func fileInRepository(session *vet.Session, name string) (string, bool) {
	absolute, _ := filepath.Abs(name)                       // without it, only the second reading can match
	relative, _ := filepath.Rel(session.Pair.Top, absolute) // likewise
	for _, candidate := range []string{relative, filepath.Clean(name)} {
		if file, found := session.Pair.Head.File(filepath.ToSlash(candidate)); found {
			return file.Path, true
		}
	}
	return "", false
}

// findObjects returns the one object that a name means, in each cluster that has it.
func findObjects(graph *repograph.Graph, name, cluster string) ([]*repograph.Object, error) {
	var objects []*repograph.Object
	matches, known := map[string]bool{}, map[string]bool{}
	for object := range graph.ObjectsAndRoots() {
		if cluster != "" && object.ID.Cluster != cluster {
			continue
		}
		for _, spelling := range spellingsOf(object.ID) {
			if known[spelling] = true; strings.EqualFold(spelling, name) && graph.Object(object.ID) == object && !slices.Contains(objects, object) {
				objects, matches[object.ID.Qualified()] = append(objects, object), true
			}
		}
	}
	switch len(matches) {
	case 0:
		return nil, unknownName("object or file", name, slices.Sorted(maps.Keys(known)), "write Kind/namespace/name; gitopsvet render lists the objects")
	case 1:
		return objects, nil
	}
	return nil, fmt.Errorf("%q names %d objects: choose one of %s", name, len(matches), screen.Some(slices.Sorted(maps.Keys(matches))))
}
