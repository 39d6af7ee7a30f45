package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// fetchRun is the command fetch.
type fetchRun struct {
	*app
	dryRun, refresh, update, strict bool
	// isCutShort is set if sources were left when the rounds ran out.
	isCutShort bool
}

func (a *app) fetchCommand() *cobra.Command {
	f := &fetchRun{app: a}
	cmd := &cobra.Command{
		Use:   "fetch [DIR]",
		Short: "Download the remote charts and bases that base and head need",
		Long: `Downloads charts, remote kustomize bases and other git repositories into the cache, so that check
and plan can see inside them. A source that fails stays a gap with its reason, and the others still arrive.
Logins come from your own Helm, Docker and git settings.
To download only what one change needs, and judge it in the same run, use gitopsvet --fetch.`,
		Example: `  gitopsvet fetch && gitopsvet check
  gitopsvet fetch --changed --policy-from base --allow-host 'ghcr.io,github.com,*.githubusercontent.com,*.github.io'`,
		Args: oneDir,
		RunE: f.run,
	}
	a.revisionFlags(cmd)
	a.downloader.allowHostFlag(cmd)
	a.downloader.imagesFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what is missing, and download nothing")
	flags.BoolVar(&a.downloader.onlyNeeded, "changed", false, "take only what judging the change needs")
	flags.BoolVar(&f.refresh, "refresh", false, "download again what is cached, so that ranges and branches move on")
	flags.BoolVar(&f.update, "update", false, "download again only the ranges, branches and floating tags")
	flags.BoolVar(&f.strict, "strict", false, "exit 1 if a source fails")
	return cmd
}

func (f *fetchRun) run(cmd *cobra.Command, args []string) error {
	f.options.Download = f.round
	session, err := f.open(cmd, args)
	if err != nil {
		return err
	}
	defer session.Close()
	switch {
	case session.Remotes == nil:
		return errNoCache
	case f.refresh:
		session.Remotes.Refresh()
	case f.update:
		session.Remotes.Update()
	}
	if _, err := session.Change(cmd.Context()); err != nil {
		return err
	}
	if f.strict && (f.downloader.failed > 0 || f.isCutShort) {
		return errFindings
	}
	return nil
}

// round downloads what one render of the change lacks.
func (f *fetchRun) round(ctx context.Context, session *vet.Session, change *repograph.Change) (asked bool, err error) {
	wanted := f.downloader.wanted(session, change)
	switch {
	case len(wanted) == 0:
		f.tell("%s", f.downloader.summary())
		return false, nil
	case f.dryRun:
		for _, source := range wanted {
			fmt.Fprintln(f.stdout, escape.Line(remote.Describe(source)))
		}
		return false, nil
	case f.downloader.rounds == maxFetchRounds:
		f.isCutShort = true
		f.tell("Stopped at downloads that refer to others %d deep. %s", maxFetchRounds, f.downloader.summary())
		return false, nil
	}
	results, err := f.download(ctx, session, change, wanted, func(remote.Result) {})
	if err != nil {
		return false, err
	}
	for _, result := range results {
		fmt.Fprintln(f.stdout, escape.Line(result.String()))
	}
	return true, nil
}
