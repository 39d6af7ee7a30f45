package cli

import (
	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/report"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) planCommand() *cobra.Command {
	var (
		format *choice
		filter planFlags
	)
	cmd := &cobra.Command{
		Use:   "plan [DIR]",
		Short: "Show what merging will create, update, move and delete",
		Long: `Shows, for each cluster, what the controllers will do when the change merges. What a deletion takes
with it is drawn as a tree below it.

  + create    it is new
  ~ update    it changes in place
  > move      it gets another owner, and stays in the cluster
  ! replace   git still has it, but it will be or can be deleted on the way
  - delete    it is gone for good
  x refused   the API server will reject the update
  = orphan    it leaves git and stays in the cluster
  . ignored   the controller never applies this edit
  ? unknown   a gap or a failed build hides it; this is never a deletion

The exit code does not depend on what the plan holds: check is the gate.`,
		Example: `  gitopsvet plan                              # the working tree against the deployed branch
  gitopsvet plan --base HEAD~1 --head HEAD    # the last commit
  gitopsvet plan --format json | jq '.changes[] | select(.action == "delete")'`,
		Args: oneDir,
		RunE: a.onChange(func(session *vet.Session, change *repograph.Change) error {
			plan, err := filter.plan(session, change)
			if err != nil {
				return err
			}
			return plan.Write(a.stdout, report.Format(format.chosen), report.Options{Color: a.color()})
		}),
	}
	a.revisionFlags(cmd)
	a.fetchFlags(cmd)
	filter.add(cmd)
	format = formatFlag(cmd, "text", "markdown", "json")
	return cmd
}
