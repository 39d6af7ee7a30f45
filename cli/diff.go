package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) diffCommand() *cobra.Command {
	var (
		format  *choice
		filter  planFlags
		between bool
	)
	cmd := &cobra.Command{
		Use:   "diff [DIR]",
		Short: "Show the change as a diff of the rendered objects",
		Long: `Shows a unified YAML diff of the objects that the controllers apply, by cluster and owner. Deletions,
re-creations and refused updates come first. An edit that many clusters or objects share is shown once, and chart
labels and checksums fold into one line. Credentials are masked.

The exit code does not depend on what the diff holds: check is the gate.`,
		Example: `  gitopsvet diff                              # the working tree against the deployed branch
  gitopsvet diff --owner db --full
  gitopsvet diff --between clusters/staging clusters/prod`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if between {
				if len(args) < len(filter.Between) {
					return errors.New("--between needs two clusters, such as --between clusters/staging clusters/prod")
				}
				filter.Between, args, a.options.HeadOnly = [2]string(args), args[2:], true
			}
			if err := oneDir(cmd, args); err != nil {
				return err
			}
			return a.onChange(func(session *vet.Session, change *repograph.Change) error {
				plan, err := filter.plan(session, change)
				if err != nil {
					return err
				}
				return plan.WriteDiff(a.stdout, report.Format(format.chosen), report.Options{Color: a.color()})
			})(cmd, args)
		},
	}
	a.revisionFlags(cmd)
	a.fetchFlags(cmd)
	filter.add(cmd)
	cmd.Flags().BoolVar(&between, "between", false, "compare the two clusters that follow, at head")
	format = formatFlag(cmd, "text", "markdown", "json")
	return cmd
}

// planFlags choose what plan and diff show.
type planFlags struct {
	report.PlanOptions
	owner string
}

func (f *planFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Cluster, "cluster", "", "show only the cluster `NAME`")
	flags.StringVar(&f.owner, "owner", "", "show only the owner `NAME`, and all below it")
	flags.BoolVar(&f.Full, "full", false, "fold nothing: show every object and every edit")
}

func (f *planFlags) plan(session *vet.Session, change *repograph.Change) (*report.Plan, error) {
	clusters := union(change.Base.Clusters(), change.Head.Clusters()...)
	if err := errors.Join(checkCluster(f.Cluster, clusters), checkCluster(f.Between[0], clusters), checkCluster(f.Between[1], clusters)); err != nil {
		return nil, err
	}
	if f.owner != "" {
		var known []string
		for _, owner := range slices.Concat(change.Base.Owners, change.Head.Owners) {
			known = append(known, spellingsOf(owner.ID)...)
		}
		if !slices.Contains(known, f.owner) {
			return nil, unknownName("owner", f.owner, known, "gitopsvet graph lists them")
		}
		f.Owner = func(id repograph.ID) bool { return slices.Contains(spellingsOf(id), f.owner) }
	}
	f.Ignore = session.Config.DiffIgnore
	return f.NewPlan(change), nil
}

// spellingsOf returns the ways in which a user may name an object.
func spellingsOf(id repograph.ID) []string {
	return []string{id.String(), id.Qualified(), id.Short(), id.Name, id.Kind + "/" + id.Name}
}
