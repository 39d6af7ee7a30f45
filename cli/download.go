package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/downloads"
	"github.com/gitopsvet/gitopsvet/internal/input/ci"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/internal/vet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	// maxFetchRounds ends a chain of downloads that each refer to a new one.
	maxFetchRounds = 10
	// quickPatience is how long --fetch waits for a server's first answer. Someone is waiting to commit.
	quickPatience = 5 * time.Second
	// maxLocalAge is how long --fetch trusts what a range or a branch stood for, outside CI.
	maxLocalAge = 24 * time.Hour
	// maxFailuresTold keeps a run with no network from filling the screen. The report has those that matter.
	maxFailuresTold = 5
)

// userPath is PATH before main empties it. Docker's credential helpers are found through it.
var userPath = os.Getenv("PATH")

var errNoCache = errors.New("there is no cache folder: set GITOPSVET_CACHE")

// hostList is the flag --allow-host.
type hostList []string

func (l *hostList) Type() string   { return "hosts" }
func (l *hostList) String() string { return strings.Join(*l, ",") }

func (l *hostList) Set(text string) error {
	for host := range strings.SplitSeq(text, ",") {
		if host = strings.TrimSpace(host); host == "" || strings.Contains(host, "/") {
			return errors.New("write a host such as ghcr.io, *.example.org or git.example.com:22, or leave the flag out to allow all")
		}
		*l = append(*l, host)
	}
	return nil
}

// downloader is the downloads of one run: those of the command fetch, or of the flag --fetch.
type downloader struct {
	// onlyNeeded takes what judging the change needs, in place of all that base and head lack.
	onlyNeeded, images bool
	// renews also takes ranges and branches that were resolved a while ago.
	renews     bool
	allowHosts hostList
	patience   time.Duration

	fetcher *remote.Fetcher
	tried   map[repograph.Remote]bool
	rounds  int
	// failed counts the tried sources that did not arrive.
	failed int
}

func (d *downloader) allowHostFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&d.allowHosts, "allow-host", "download only from this `HOST`; repeats, and takes * and :PORT")
}

func (d *downloader) imagesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&d.images, "images", false, "when fetching, also ask the registries whether the images that the change adds exist")
}

// fetchFlags adds --fetch and --allow-host to a command that judges a change with Session.Change or Session.Check.
func (a *app) fetchFlags(cmd *cobra.Command) {
	a.downloader.allowHostFlag(cmd)
	cmd.Flags().BoolFunc("fetch", "first download the remote charts and bases that judging this change needs", func(text string) error {
		isOn, err := strconv.ParseBool(text)
		if a.options.Download = nil; isOn {
			a.options.Download = a.fetchForChange
		}
		return err
	})
}

// fetchForChange is one round of --fetch. Nothing that goes wrong with it fails the run: what is not downloaded stays a gap.
func (a *app) fetchForChange(ctx context.Context, session *vet.Session, change *repograph.Change) (asked bool, err error) {
	d := &a.downloader
	d.onlyNeeded, d.renews, d.patience = !session.Pair.All, true, quickPatience
	if session.Remotes == nil {
		a.tell("Nothing is fetched, as %v.", errNoCache)
		return false, nil
	}
	wanted := d.wanted(session, change)
	if len(wanted) == 0 || d.rounds == maxFetchRounds {
		if d.failed > 0 {
			a.tell("%s", d.summary())
		}
		return false, nil
	}
	a.tell("Fetching %s for this change.", screen.Count(len(wanted), "source"))
	told := d.failed
	_, err = a.download(ctx, session, change, wanted, func(result remote.Result) {
		if result.Failure != "" {
			told++
		}
		// A terminal has the bar, and the report gives the reason for each gap that the change touches.
		if !isTerminal(a.stderr) && (result.Failure == "" || told <= maxFailuresTold) {
			a.tell("%s", result)
		}
	})
	if err != nil && ctx.Err() == nil {
		a.tell("Fetching stopped: %v.", err)
		return false, nil
	}
	return true, err
}

// wanted returns the sources to ask for next. What was missing in an earlier run is asked for again.
func (d *downloader) wanted(session *vet.Session, change *repograph.Change) []repograph.Remote {
	var wanted, lastResort []repograph.Remote
	if d.onlyNeeded {
		wanted, lastResort = downloads.Needed(change)
	} else {
		wanted = downloads.Lacking(change)
	}
	if d.renews {
		wanted = append(wanted, d.outdated(session, change)...)
	}
	if d.images {
		wanted = append(wanted, downloads.AddedImages(change)...)
	}
	for _, missing := range change.Head.MissingArtifacts {
		if missing.Remote.Kind == repograph.RemoteImage {
			wanted = append(wanted, missing.Remote)
		}
	}
	if wanted = d.untried(wanted); len(wanted) > 0 {
		return wanted
	}
	return d.untried(lastResort)
}

// outdated returns the ranges, branches and floating tags that the change uses, and that may have moved.
func (d *downloader) outdated(session *vet.Session, change *repograph.Change) []repograph.Remote {
	maxAge := maxLocalAge
	if inCI() {
		maxAge = 0
	}
	used := downloads.Used(change, d.onlyNeeded)
	return slices.DeleteFunc(used, func(source repograph.Remote) bool { return !session.Remotes.IsOutdated(source, maxAge) })
}

func (d *downloader) untried(sources []repograph.Remote) []repograph.Remote {
	slices.SortFunc(sources, repograph.Remote.Compare)
	return slices.DeleteFunc(slices.Compact(sources), func(source repograph.Remote) bool { return d.tried[source] })
}

// download fetches one round of sources, with a progress bar on a terminal. Nothing renders meanwhile.
func (a *app) download(
	ctx context.Context, session *vet.Session, change *repograph.Change, sources []repograph.Remote, done func(remote.Result),
) ([]remote.Result, error) {
	d := &a.downloader
	if d.fetcher == nil {
		options := remote.Options{Mirrors: session.Config.Mirrors, AllowHosts: d.allowHosts, Patience: d.patience}
		d.fetcher, d.tried = remote.NewFetcher(session.Remotes, options), map[repograph.Remote]bool{}
	}
	if inCI() {
		d.fetcher.Restrict(session.Deployed(ctx, change))
	}
	d.rounds++
	confined := os.Getenv("PATH")
	_ = os.Setenv("PATH", userPath) // as in confine
	defer os.Setenv("PATH", confined)
	advance, finish := a.progress("fetching", len(sources))
	defer finish()
	return d.fetcher.Fetch(ctx, sources, func(result remote.Result) {
		d.tried[result.Source] = true
		if result.Failure != "" {
			d.failed++
		}
		advance()
		done(result)
	})
}

func (d *downloader) summary() string {
	switch {
	case d.failed > 0:
		return fmt.Sprintf("Fetched %d of %d. What failed is not checked, unless it was downloaded before.", len(d.tried)-d.failed, len(d.tried))
	case len(d.tried) > 0:
		return fmt.Sprintf("Fetched %[1]d of %[1]d.", len(d.tried))
	}
	return "Nothing to fetch."
}

func inCI() bool {
	job, err := ci.Detect(os.Getenv)
	return job != nil || err != nil
}
