package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/diagram"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) graphCommand() *cobra.Command {
	var (
		format *choice
		filter diagram.Filter
	)
	cmd := &cobra.Command{
		Use:   "graph [DIR]",
		Short: "Draw the owners and their dependencies",
		Long: `Draws each owner below the one that applies it, with what it depends on. Those that the change
touches are marked as added, changed or removed.`,
		Example: `  gitopsvet graph --cluster clusters/prod
  gitopsvet graph --changed --format mermaid    # to paste into a pull request
  gitopsvet graph --format dot | dot -Tsvg > owners.svg`,
		Args: oneDir,
		RunE: a.onChange(func(_ *vet.Session, change *repograph.Change) error {
			if err := checkCluster(filter.Cluster, union(change.Base.Clusters(), change.Head.Clusters()...)); err != nil {
				return err
			}
			d := diagram.New(change, filter)
			if d.Empty() {
				a.tell("No owner matches.")
			}
			draw := map[string]func() string{"tree": func() string { return d.Tree(a.color()) }, "mermaid": d.Mermaid, "dot": d.DOT}
			_, err := io.WriteString(a.stdout, draw[format.chosen]())
			return err
		}),
	}
	a.revisionFlags(cmd)
	format = formatFlag(cmd, "tree", "mermaid", "dot")
	cmd.Flags().StringVar(&filter.Cluster, "cluster", "", "draw only the cluster `NAME`")
	cmd.Flags().BoolVar(&filter.Touched, "changed", false, "draw only what the change touches, and the owners above it")
	return cmd
}
