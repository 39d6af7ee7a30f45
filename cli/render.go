package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) renderCommand() *cobra.Command {
	var (
		selected selection
		format   *choice
	)
	cmd := &cobra.Command{
		Use:   "render [OWNER]",
		Short: "Print the objects as the controllers would apply them",
		Long: `Prints the objects of every owner, or of one, after each patch, namespace, prefix and variable,
with credentials masked. JSON also gives each one's cluster, owner and file.
OWNER is Kind/namespace/name, namespace/name or a name.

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
			if err := a.printObjects(session, graph, selected.objects(owners), format.chosen); err != nil {
				return err
			}
			return a.tellUnrendered(owners)
		},
	}
	a.headFlags(cmd)
	format = formatFlag(cmd, "yaml", "json")
	flags := cmd.Flags()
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
		names := spellingsOf(owner.ID)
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

func (s selection) objects(owners []*repograph.Owner) []*repograph.Object {
	var objects []*repograph.Object
	for _, owner := range owners {
		for _, object := range owner.Objects {
			if s.cluster == "" || object.ID.Cluster == s.cluster {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// tellUnrendered names what the output lacks, and gives errFindings if a build failed.
func (a *app) tellUnrendered(owners []*repograph.Owner) (verdict error) {
	const maxWaiting = 3
	var lines, waiting, downloads []string
	for _, owner := range owners {
		for _, gap := range owner.Gaps {
			line := fmt.Sprintf("not rendered: %s: %s", owner.ID, gap.Reason)
			if gap.Remote == nil || gap.FetchFailed {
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
		a.tell("%s", mask.Message(line))
	}
	return verdict
}
