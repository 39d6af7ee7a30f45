package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/output/locate"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (a *app) affectedCommand() *cobra.Command {
	var (
		format *choice
		kind   string
		why    bool
	)
	cmd := &cobra.Command{
		Use:   "affected [DIR]",
		Short: "List the owners that a change touches",
		Long: `Lists each Kustomization, ResourceSet, HelmRelease, Application and ApplicationSet whose manifest, output
or inputs differ between base and head, one a line. The inputs are the files that its render really
read, so a shared base or a values file outside its path counts.`,
		Example: `  gitopsvet affected --why                       # with the files that cause it
  gitopsvet affected --base v1.4 --head v1.5     # over a range of commits
  gitopsvet affected --kind Application | cut -d/ -f2- | xargs -n1 argocd app diff`,
		Args: oneDir,
		RunE: a.onChange(func(session *vet.Session, change *repograph.Change) (err error) {
			locator := locate.New(change, session.Pair.Base, session.Pair.Head)
			causes := affected.NewCauses(change, func(o *repograph.Object) string { return locator.Find(o.Ref("metadata.name")).Path })
			owners := affectedOwners(change, causes, kind)
			page := []byte(listOwners(owners, why))
			if format.chosen == "json" {
				if page, err = escape.JSON(affectedDocument{1, owners}); err != nil {
					return err
				}
			}
			_, err = a.stdout.Write(page)
			return err
		}),
	}
	a.revisionFlags(cmd)
	format = formatFlag(cmd, "text", "json")
	cmd.Flags().StringVar(&kind, "kind", "", "list only owners of this `KIND`, such as Application")
	cmd.Flags().BoolVar(&why, "why", false, "show the changed files below each owner")
	return cmd
}

type affectedDocument struct {
	Version int             `json:"version"`
	Owners  []affectedOwner `json:"owners"`
}

type affectedOwner struct {
	Owner    string          `json:"owner"`
	Status   affected.Effect `json:"status"`
	Clusters []string        `json:"clusters"`
	Files    []string        `json:"files"`
}

// affectedOwners returns each name once, with all the clusters in which the change touches it.
func affectedOwners(change *repograph.Change, causes *affected.Causes, kind string) []affectedOwner {
	name, byName := change.Namer(), map[string]affectedOwner{}
	for id, effect := range affected.Owners(change) {
		if kind != "" && !strings.EqualFold(kind, id.Kind) {
			continue
		}
		owner, seen := byName[name(id)]
		if seen && owner.Status != effect {
			effect = affected.Changed
		}
		byName[name(id)] = affectedOwner{name(id), effect, union(owner.Clusters, id.Cluster), union(owner.Files, causes.Of(id)...)}
	}
	owners := []affectedOwner{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		owners = append(owners, byName[name])
	}
	return owners
}

func listOwners(owners []affectedOwner, why bool) string {
	var out strings.Builder
	for _, owner := range owners {
		if !why {
			fmt.Fprintln(&out, escape.Line(owner.Owner))
			continue
		}
		fmt.Fprintf(&out, "%s (%s)\n", escape.Line(owner.Owner), owner.Status)
		for _, file := range owner.Files {
			fmt.Fprintln(&out, " ", escape.Line(file))
		}
	}
	return out.String()
}
