package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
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
}

// batch is one call of Fetch. Its sources share the indexes that it downloads.
type batch struct {
	*Fetcher
	scratch      string
	repositories memo.Cache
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
}

// NewFetcher makes a fetcher for one run.
func NewFetcher(store *Store, options Options) *Fetcher {
	return &Fetcher{
		store: store, mirrors: options.Mirrors, allowed: options.AllowHosts,
		transport: newTransport(), tokens: auth.NewCache(),
	}
}

// Fetch downloads sources in parallel, and gives their results in the same order. It calls done,
// one call at a time, as each ends. A source that fails is only a result: the error is for a
// store that can't be written, or an interruption.
func (f *Fetcher) Fetch(ctx context.Context, sources []repograph.Remote, done func()) ([]Result, error) {
	defer f.transport.CloseIdleConnections()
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
	for i, source := range sources {
		group.Go(func() (err error) {
			results[i], err = b.fetch(ctx, Normalize(source))
			reporting.Lock()
			defer reporting.Unlock()
			done()
			return err
		})
	}
	return results, group.Wait()
}

func (b *batch) fetch(ctx context.Context, source repograph.Remote) (Result, error) {
	limited, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	got, err := b.download(limited, source)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if err != nil && limited.Err() != nil {
		err = fmt.Errorf("it took more than %v", maxDuration)
	}
	result, err := b.save(source, got, err)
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
	switch proof := proofIn(failure, source); {
	case proof != nil:
		result.Missing = true
		return result, b.store.SaveAbsence(source, proof)
	case source.Kind == repograph.RemoteImage:
		return result, b.store.forget(source)
	case failure != nil:
		return result, b.store.saveFailure(source, result.Failure)
	}
	return result, b.store.save(source, got.resolved, packed)
}

func (b *batch) download(ctx context.Context, source repograph.Remote) (download, error) {
	address := mirrored(b.mirrors, source.URL)
	switch {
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
	return download{files: []file{{name: "download.yaml", data: data}}}, err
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
