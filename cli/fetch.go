package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/downloads"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maxFetchDepth ends a chain of downloads that each refer to a new one.
const maxFetchDepth = 10

// userPath is PATH before main empties it. Docker's credential helpers are found through it.
var userPath = os.Getenv("PATH")

type fetchFlags struct {
	dryRun, changed, refresh, update, images, strict bool
	allowHosts                                       []string
}

func (a *app) fetchCommand() *cobra.Command {
	var f fetchFlags
	cmd := &cobra.Command{
		Use:   "fetch [DIR]",
		Short: "Download the remote charts and bases that base and head need",
		Long: `Downloads charts, remote kustomize bases and other git repositories into the cache, so that check
and plan can see inside them. A source that fails stays a gap with its reason, and the others still arrive.

Logins come from your own Helm, Docker and git settings.`,
		Example: `  gitopsvet fetch && gitopsvet check
  gitopsvet fetch --changed --policy-from base --allow-host 'ghcr.io,github.com,*.githubusercontent.com,*.github.io'`,
		Args: oneDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("allow-host") && len(f.allowHosts) == 0 {
				return errors.New("--allow-host is empty: name a host, or leave the flag out to allow all")
			}
			for i, host := range f.allowHosts {
				if f.allowHosts[i] = strings.TrimSpace(host); f.allowHosts[i] == "" || strings.Contains(host, "/") {
					return fmt.Errorf("--allow-host %q: write a host such as ghcr.io, *.example.org or git.example.com:22", host)
				}
			}
			session, err := a.open(cmd, args)
			if err != nil {
				return err
			}
			defer session.Close()
			return a.fetch(cmd.Context(), session, f)
		},
	}
	a.revisionFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what is missing, and download nothing")
	flags.BoolVar(&f.changed, "changed", false, "take only what the change touches")
	flags.BoolVar(&f.refresh, "refresh", false, "download again what is cached, so that ranges and branches move on")
	flags.BoolVar(&f.update, "update", false, "download again only the ranges, branches and floating tags")
	flags.BoolVar(&f.images, "images", false, "also ask the registries whether the images that the change adds exist")
	flags.BoolVar(&f.strict, "strict", false, "exit 1 if a source fails")
	flags.StringSliceVar(&f.allowHosts, "allow-host", nil, "contact only this `HOST`; repeats, and takes * and :PORT")
	return cmd
}

// fetch renders and downloads in turn, until the renders ask for nothing new.
func (a *app) fetch(ctx context.Context, session *vet.Session, flags fetchFlags) error {
	if session.Remotes == nil {
		return errors.New("there is no cache folder: set GITOPSVET_CACHE")
	}
	if flags.refresh {
		session.Remotes.Refresh()
	} else if flags.update {
		session.Remotes.Update()
	}
	fetcher := remote.NewFetcher(session.Remotes, remote.Options{Mirrors: session.Config.Mirrors, AllowHosts: flags.allowHosts})
	tried, failed := map[repograph.Remote]bool{}, 0
	for depth := 0; ; depth++ {
		change, err := session.Change(ctx)
		if err != nil {
			return err
		}
		wanted := slices.DeleteFunc(wantedBy(change, flags), func(source repograph.Remote) bool { return tried[source] })
		if len(wanted) == 0 {
			return a.summarizeFetch(len(tried)-failed, failed, flags.strict)
		}
		if flags.dryRun {
			for _, source := range wanted {
				fmt.Fprintln(a.stdout, escape.Line(remote.Describe(source)))
			}
			return nil
		}
		if depth == maxFetchDepth {
			fmt.Fprintf(a.stderr, "Stopped at downloads that refer to others %d deep.\n", maxFetchDepth)
			return a.summarizeFetch(len(tried)-failed, failed+len(wanted), flags.strict)
		}
		results, err := a.download(ctx, fetcher, wanted)
		if err != nil {
			return err
		}
		for _, result := range results {
			if tried[result.Source] = true; result.Failure != "" {
				failed++
			}
			fmt.Fprintln(a.stdout, escape.Line(result.String()))
		}
	}
}

// wantedBy returns the sources to ask for. What was missing before is asked for again.
func wantedBy(change *repograph.Change, flags fetchFlags) []repograph.Remote {
	wanted := downloads.Wanted(change, flags.changed)
	if flags.images {
		return append(wanted, downloads.AddedImages(change)...)
	}
	for _, missing := range change.Head.MissingArtifacts {
		if missing.Remote.Kind == repograph.RemoteImage && !slices.Contains(wanted, missing.Remote) {
			wanted = append(wanted, missing.Remote)
		}
	}
	return wanted
}

// download fetches one round of sources, with a progress bar on a terminal. Nothing renders meanwhile.
func (a *app) download(ctx context.Context, fetcher *remote.Fetcher, sources []repograph.Remote) ([]remote.Result, error) {
	confined := os.Getenv("PATH")
	_ = os.Setenv("PATH", userPath) // as in confine
	defer os.Setenv("PATH", confined)
	advance, finish := a.progress("fetching", len(sources))
	defer finish()
	return fetcher.Fetch(ctx, sources, advance)
}

func (a *app) summarizeFetch(fetched, failed int, strict bool) error {
	switch {
	case failed > 0:
		fmt.Fprintf(a.stderr, "Fetched %d of %d. What failed stays a gap, unless it was downloaded before.\n", fetched, fetched+failed)
	case fetched > 0:
		fmt.Fprintf(a.stderr, "Fetched %d of %d.\n", fetched, fetched)
	default:
		fmt.Fprintln(a.stderr, "Nothing to fetch.")
	}
	if strict && failed > 0 {
		return errFindings
	}
	return nil
}
