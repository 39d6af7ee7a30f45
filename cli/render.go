package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) renderCommand() *cobra.Command {
	var selected selection
	cmd := &cobra.Command{
		Use:   "render [OWNER]",
		Short: "Print the objects as the controllers would apply them",
		Long: `Prints the objects of every owner, or of one, as YAML: after each patch, namespace, prefix and variable,
and with the values of Secrets replaced. OWNER is Kind/namespace/name, namespace/name or a name.

What can't be rendered is named on stderr. Exit 1 means that a build failed.`,
		Example: `  gitopsvet render | kubeconform -ignore-missing-schemas
  gitopsvet render flux-system/apps --recursive --cluster clusters/prod
  diff <(gitopsvet render web --head origin/main) <(gitopsvet render web)`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.options.HeadOnly, selected.owner = true, strings.Join(args, "")
			session, err := a.open(cmd, nil)
			if err != nil {
				return err
			}
			defer session.Close()
			graph, err := session.Head(cmd.Context())
			if err != nil {
				return err
			}
			owners, err := selected.owners(graph)
			if err != nil {
				return err
			}
			if err := a.printObjects(owners, selected.cluster); err != nil {
				return err
			}
			return a.tellUnrendered(owners)
		},
	}
	a.repositoryFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&a.options.Head, "head", "", "the `REV` to render (default: the working tree)")
	flags.BoolVar(&a.options.Staged, "staged", false, "render the index")
	flags.StringVarP(&a.options.Dir, "dir", "C", "", "render the repository that holds `DIR`")
	flags.StringVar(&selected.cluster, "cluster", "", "print only the objects of the cluster `NAME`")
	flags.BoolVarP(&selected.recursive, "recursive", "r", false, "also print the objects of the owners below OWNER")
	return cmd
}

// selection is what render was asked for. An empty name matches all.
type selection struct {
	owner, cluster string
	recursive      bool
}

func (s selection) owners(graph *repograph.Graph) ([]*repograph.Owner, error) {
	if err := checkCluster(s.cluster, graph.Clusters()); err != nil {
		return nil, err
	}
	var owners []*repograph.Owner
	var spellings []string
	taken := map[*repograph.Owner]bool{}
	for _, owner := range graph.Owners {
		names := []string{owner.ID.String(), owner.ID.Qualified(), owner.ID.Short(), owner.ID.Name}
		spellings = append(spellings, names...)
		if s.owner == "" || slices.Contains(names, s.owner) || s.recursive && taken[owner.Parent()] {
			taken[owner] = true
			if s.reaches(owner) {
				owners = append(owners, owner)
			}
		}
	}
	switch {
	case len(taken) == 0:
		return nil, unknownName("owner", s.owner, spellings, "gitopsvet graph lists them, and --dir names another repository")
	case len(owners) == 0:
		return nil, fmt.Errorf("%s is not in the cluster %s: gitopsvet graph shows where it is", s.owner, s.cluster)
	}
	return owners, nil
}

// reaches reports whether an owner lives in the chosen cluster or, as an Application can, deploys to it.
func (s selection) reaches(owner *repograph.Owner) bool {
	return s.cluster == "" || owner.ID.Cluster == s.cluster ||
		slices.ContainsFunc(owner.Objects, func(o *repograph.Object) bool { return o.ID.Cluster == s.cluster })
}

func (a *app) printObjects(owners []*repograph.Owner, cluster string) error {
	out := bufio.NewWriter(a.stdout)
	documents := map[appliedAs]string{} // clusters share most of their manifests
	for _, owner := range owners {
		for _, object := range owner.Objects {
			if cluster != "" && object.ID.Cluster != cluster {
				continue
			}
			key := appliedAs{object.Manifest, object.ID.Namespace}
			if documents[key] == "" {
				var err error
				if documents[key], err = key.document(); err != nil {
					return fmt.Errorf("%s: %w", object.ID, err)
				}
			}
			fmt.Fprintf(out, "---\n# %s\n%s", escape.Line(owner.ID.String()+" in "+object.ID.Cluster), documents[key])
		}
	}
	return out.Flush()
}

// appliedAs is a manifest with the namespace that its controller puts it in.
type appliedAs struct {
	manifest  *repograph.Manifest
	namespace string
}

func (m appliedAs) document() (string, error) {
	fields := manifest.FieldsOf(m.manifest)
	if m.namespace != "" {
		manifest.Child(fields, "metadata")["namespace"] = m.namespace
	}
	if m.manifest.Encrypted {
		delete(fields, "sops") // decryption removes it, and no schema has it
	}
	text, err := yaml.Marshal(fields)
	if err != nil || escape.Lines(string(text)) != string(text) {
		// JSON is YAML too, and can spell what a terminal or a CI runner would act on.
		text, err = escape.JSON(fields)
	}
	return string(text), err
}

// tellUnrendered names what the output lacks, and gives errFindings if a build failed.
func (a *app) tellUnrendered(owners []*repograph.Owner) (verdict error) {
	const maxWaiting = 3
	var lines, waiting, downloads []string
	for _, owner := range owners {
		for _, gap := range owner.Gaps {
			line := fmt.Sprintf("not rendered: %s: %s", owner.ID, gap.Reason)
			if gap.Remote == nil {
				lines = append(lines, line)
			} else {
				waiting, downloads = append(waiting, owner.ID.String()), append(downloads, line)
			}
		}
		if owner.Failure != nil {
			lines, verdict = append(lines, fmt.Sprintf("build failed: %s: %s", owner.ID, owner.Failure.Message)), errFindings
		}
	}
	if waiting = union(waiting); len(waiting) > maxWaiting {
		downloads = []string{fmt.Sprintf("not rendered: the remote charts or bases of %s and %d more owners; run gitopsvet fetch",
			waiting[0], len(waiting)-1)}
	}
	for _, line := range union(lines, downloads...) {
		a.tell("%s", line)
	}
	return verdict
}
