package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// The limits on one source.
const (
	maxDuration = 5 * time.Minute
	maxArchive  = 32 << 20
	maxIndex    = 128 << 20
	maxRepo     = 512 << 20
)

const parallelDownloads = 8

// Options say where a Fetcher may go.
type Options struct {
	// Mirrors maps the start of a URL to what is used instead.
	Mirrors map[string]string
	// AllowHosts, unless empty, are the only hosts that it contacts.
	AllowHosts []string
	// Patience is how long a server gets for its first sign of life. The default is 30 seconds.
	Patience time.Duration
}

// Fetcher fills a store. It has connections of its own, apart from http.DefaultTransport.
type Fetcher struct {
	store      *Store
	mirrors    map[string]string
	allowed    allowList
	transports transports
	tokens     auth.Cache
	servers    *servers
	// trust is nil unless private addresses are restricted.
	trust *trust

	// Tests replace these.
	proxy     func(*http.Request) (*url.URL, error)
	lookup    func(ctx context.Context, network, host string) ([]netip.Addr, error)
	isPrivate func(netip.Addr) bool
}

// batch is one call of Fetch. Its sources share the indexes that it downloads.
type batch struct {
	*Fetcher
	scratch      string
	repositories memo.Cache
	// parsing lets one index be parsed at a time, as that takes much memory.
	parsing sync.Mutex
}

// Result is what came of one source.
type Result struct {
	Source repograph.Remote
	// Resolved is the version or commit that was downloaded.
	Resolved string
	// Failure says why there is no download.
	Failure string
	// Missing is set when Failure is proof that the source does not exist.
	Missing bool
}

// String returns the result in one line.
func (r Result) String() string {
	switch {
	case r.Missing:
		return "missing " + Describe(r.Source) + ": " + r.Failure
	case r.Failure != "":
		return "failed  " + Describe(r.Source) + ": " + r.Failure
	case r.Source.Kind == repograph.RemoteImage:
		return "found   " + Describe(r.Source)
	case r.Resolved != "" && r.Resolved != r.Source.Version:
		return "fetched " + Describe(r.Source) + " (" + r.Resolved + ")"
	}
	return "fetched " + Describe(r.Source)
}

// download is a source's files.
type download struct {
	resolved string
	files    []file
	// ociLink is set, even beside an error, if an HTTP repository's index leads to a registry.
	ociLink string
}

// NewFetcher makes a fetcher for one run.
func NewFetcher(store *Store, options Options) *Fetcher {
	f := &Fetcher{
		store: store, mirrors: options.Mirrors, allowed: options.AllowHosts, tokens: auth.NewCache(),
		servers: newServers(cmp.Or(options.Patience, maxSilence)),
		proxy:   http.ProxyFromEnvironment, lookup: net.DefaultResolver.LookupNetIP, isPrivate: isPrivate,
	}
	f.transports = f.newTransports(nil)
	return f
}

// Fetch downloads sources in parallel, and gives their results in the same order. It calls done,
// one call at a time, as each ends. A source that fails is only a result: the error is for a
// store that can't be written, or an interruption.
func (f *Fetcher) Fetch(ctx context.Context, sources []repograph.Remote, done func(Result)) ([]Result, error) {
	defer f.transports.anywhere.CloseIdleConnections()
	defer f.transports.public.CloseIdleConnections()
	f.store.sweep()
	scratch, err := f.store.scratch()
	if err != nil {
		return nil, fmt.Errorf("can't write to the cache: %w", err)
	}
	defer os.RemoveAll(scratch)
	b := &batch{Fetcher: f, scratch: scratch}
	results := make([]Result, len(sources))
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, i := range f.hostByHost(sources) {
		group.Go(func() (err error) {
			if results[i], err = b.fetch(ctx, Normalize(sources[i])); err != nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			done(results[i])
			return nil
		})
	}
	return results, group.Wait()
}

// hostByHost returns the positions of the sources: the first of each host, then the second of each, and so on.
// So one dead host does not take up every download at once.
func (f *Fetcher) hostByHost(sources []repograph.Remote) []int {
	positions, turns := make([]int, len(sources)), make([]int, len(sources))
	seen := map[string]int{}
	for i, source := range sources {
		host := ""
		if parsed, err := parseAddress(mirrored(f.mirrors, Normalize(source).URL)); err == nil {
			host = parsed.Host
		}
		positions[i], turns[i] = i, seen[host]
		seen[host]++
	}
	slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(turns[a], turns[b]) })
	return positions
}

func (b *batch) fetch(ctx context.Context, source repograph.Remote) (Result, error) {
	limited, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	got, err := b.download(b.forSource(limited, source), source)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if err != nil && limited.Err() != nil {
		err = fmt.Errorf("it took more than %v", maxDuration)
	}
	result, err := b.save(source, got, doubt(err, source))
	if err != nil {
		return result, fmt.Errorf("can't write to the cache: %w", err)
	}
	return result, nil
}

// save records a download or its failure. The newest answer always replaces an earlier proof of absence.
func (b *batch) save(source repograph.Remote, got download, failure error) (Result, error) {
	var packed []byte
	if failure == nil {
		packed, failure = pack(got.files)
	}
	result := Result{Source: source, Resolved: got.resolved}
	if failure != nil {
		result = Result{Source: source, Failure: reason(failure)}
	}
	r := record{
		Resolved: result.Resolved, Failure: result.Failure, Absence: proofIn(failure, source),
		OCILink: got.ociLink, Rerouted: b.hasOwnMirrors(),
	}
	switch {
	case r.Absence != nil:
		result.Missing = true
		return result, b.store.remember(source, r)
	case source.Kind == repograph.RemoteImage:
		return result, b.store.forget(source)
	case failure != nil:
		return result, b.store.saveFailure(source, r)
	}
	return result, b.store.save(source, r, packed)
}

func (b *batch) download(ctx context.Context, source repograph.Remote) (download, error) {
	address := mirrored(b.mirrors, source.URL)
	switch {
	case source.File != "":
		return b.fileOrRepository(ctx, address, source)
	case source.Kind == repograph.RemoteGit:
		return b.gitRepository(ctx, address, source)
	case source.Kind == repograph.RemoteFile, source.Kind == repograph.RemoteSchema:
		return b.file(ctx, address, source.Kind)
	case source.Kind == repograph.RemoteImage:
		return download{}, b.findImage(ctx, address, source.Version)
	case strings.HasPrefix(source.URL, ociScheme):
		return b.registryChart(ctx, address, source)
	case strings.HasPrefix(address, ociScheme):
		return b.registryChart(ctx, address+"/"+source.Name, source)
	}
	return b.repositoryChart(ctx, address, source)
}

// file downloads one file. A 404 proves nothing of a manifest, since forges answer so for a private one.
func (f *Fetcher) file(ctx context.Context, address string, kind repograph.RemoteKind) (download, error) {
	data, err := get(ctx, f.client(nil), address, tree.MaxFileSize)
	answer, _ := errors.AsType[statusError](err)
	if kind == repograph.RemoteSchema && answer.status == http.StatusNotFound {
		return download{}, absence("the catalog has no such schema")
	}
	return download{files: []file{{name: tree.DownloadedFile, data: data}}}, err
}

// fileOrRepository takes an address for a file of manifests, and if it is none, for a git repository.
func (f *Fetcher) fileOrRepository(ctx context.Context, address string, source repograph.Remote) (download, error) {
	got, notFile := f.file(ctx, mirrored(f.mirrors, source.File), repograph.RemoteFile)
	if notFile == nil && holdsManifests(got.files[0].data) {
		return got, nil
	}
	got, err := f.gitRepository(ctx, address, source)
	if _, isProof := errors.AsType[*AbsentError](err); err == nil || isProof || notFile == nil {
		return got, err
	}
	return got, fmt.Errorf("as a file: %s; as a repository: %w", reason(notFile), err)
}

// holdsManifests tells a file of manifests from a page such as a forge shows for a repository.
func holdsManifests(data []byte) bool {
	manifests, err := manifest.Parse(tree.Text(data))
	return err == nil && len(manifests) > 0
}

// reason returns an error as one short line, without the URL, in which a redirect may have put a token.
func reason(err error) string {
	const longest = 300
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	text := strings.Join(strings.Fields(tree.WithoutCredentials(err.Error())), " ")
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
