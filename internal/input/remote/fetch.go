package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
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
}

// Fetcher fills a store. It has connections of its own, apart from http.DefaultTransport.
type Fetcher struct {
	store     *Store
	mirrors   map[string]string
	allowed   allowList
	transport *http.Transport
	tokens    auth.Cache
	// shared holds what several sources need, such as a repository's index.
	shared memo.Cache
}

// Result is what came of one source.
type Result struct {
	Source repograph.Remote
	// Resolved is the version or commit that was downloaded.
	Resolved string
	// Failure says why there is no download.
	Failure string
}

// String gives the result in one line.
func (r Result) String() string {
	switch {
	case r.Failure != "":
		return "failed  " + Describe(r.Source) + ": " + r.Failure
	case r.Resolved != "" && r.Resolved != r.Source.Version:
		return "fetched " + Describe(r.Source) + " (" + r.Resolved + ")"
	}
	return "fetched " + Describe(r.Source)
}

// download is a source's files.
type download struct {
	resolved string
	files    []file
}

// NewFetcher makes a fetcher for one run.
func NewFetcher(store *Store, options Options) *Fetcher {
	return &Fetcher{store: store, mirrors: options.Mirrors, allowed: options.AllowHosts, transport: newTransport(), tokens: auth.NewCache()}
}

// Fetch downloads sources in parallel, and gives their results in the same order. It calls done,
// one call at a time, as each ends. A source that fails is only a result: the error is for a
// store that can't be written, or an interruption.
func (f *Fetcher) Fetch(ctx context.Context, sources []repograph.Remote, done func()) ([]Result, error) {
	defer f.transport.CloseIdleConnections()
	f.store.sweep()
	results := make([]Result, len(sources))
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for i, source := range sources {
		group.Go(func() (err error) {
			if results[i], err = f.fetch(ctx, normal(source)); err == nil {
				reporting.Lock()
				defer reporting.Unlock()
				done()
			}
			return err
		})
	}
	return results, group.Wait()
}

func (f *Fetcher) fetch(ctx context.Context, source repograph.Remote) (Result, error) {
	limited, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	got, err := f.download(limited, source)
	var packed []byte
	if err == nil {
		packed, err = pack(got.files)
	}
	result := Result{Source: source}
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case err == nil:
		result.Resolved = got.resolved
		err = f.store.save(source, got.resolved, packed)
	default:
		if result.Failure = reason(err); limited.Err() != nil {
			result.Failure = fmt.Sprintf("it took more than %v", maxDuration)
		}
		err = f.store.saveFailure(source, result.Failure)
	}
	if err != nil {
		return result, fmt.Errorf("can't write to the cache: %w", err)
	}
	return result, nil
}

func (f *Fetcher) download(ctx context.Context, source repograph.Remote) (download, error) {
	address := mirrored(f.mirrors, source.URL)
	switch {
	case source.Kind == repograph.RemoteGit:
		return f.gitRepository(ctx, address, source.Version)
	case source.Kind == repograph.RemoteFile:
		data, err := get(ctx, f.client(nil), address, tree.MaxFileSize)
		return download{files: []file{{name: "download.yaml", data: data}}}, err
	case strings.HasPrefix(source.URL, ociScheme):
		return f.registryChart(ctx, address, source.Version)
	case strings.HasPrefix(address, ociScheme):
		return f.registryChart(ctx, address+"/"+source.Name, source.Version)
	}
	return f.repositoryChart(ctx, address, source)
}

// reason words an error in one short line. A request's URL is left out, since a redirect may have put a token in it.
func reason(err error) string {
	const longest = 300
	if request := (*url.Error)(nil); errors.As(err, &request) {
		err = request.Err
	}
	text := strings.Join(strings.Fields(tree.WithoutCredentials(err.Error())), " ")
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
