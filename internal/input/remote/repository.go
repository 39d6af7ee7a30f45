package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// repository is an HTTP chart repository.
type repository struct {
	client *http.Client
	index  *repo.IndexFile
	err    error
}

// repositoryChart downloads a chart from the repository at an address, which may be its source's mirror.
func (f *Fetcher) repositoryChart(ctx context.Context, address string, source repograph.Remote) (download, error) {
	type repositoryAt string
	r := memo.Value(&f.shared, repositoryAt(address), func() repository { return f.openRepository(ctx, address) })
	if r.err != nil {
		return download{}, r.err
	}
	chart, err := r.index.Get(source.Name, source.Version)
	switch {
	case errors.Is(err, repo.ErrNoChartName):
		return download{}, errors.New("the repository has no such chart")
	case err != nil || len(chart.URLs) == 0:
		return download{}, errNoVersion
	}
	link := mirrored(f.mirrors, chart.URLs[0])
	if strings.HasPrefix(chart.URLs[0], ociScheme) {
		return f.registryChart(ctx, link, chart.Version)
	}
	if link, err = repo.ResolveReferenceURL(address, link); err != nil {
		return download{}, errors.New("the index gives no valid URL for it")
	}
	data, err := get(ctx, r.client, link, maxArchive)
	if err != nil {
		return download{}, err
	}
	if want := strings.TrimPrefix(chart.Digest, "sha256:"); want != "" && !strings.EqualFold(want, checksum(data)) {
		return download{}, errors.New("the archive does not match its digest in the index")
	}
	return unpackChart(chart.Version, data)
}

var errNoVersion = errors.New("no version of the chart matches")

// parsingIndex lets one index be parsed at a time, since that takes many times its size in memory.
var parsingIndex sync.Mutex

func (f *Fetcher) openRepository(ctx context.Context, address string) repository {
	login, err := f.repositoryLogin(address)
	if err != nil {
		return repository{err: err}
	}
	r := repository{client: f.client(login)}
	r.index, r.err = f.readIndex(ctx, r.client, address)
	return r
}

func (f *Fetcher) readIndex(ctx context.Context, client *http.Client, address string) (*repo.IndexFile, error) {
	link, err := repo.ResolveReferenceURL(address, "index.yaml")
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL", tree.WithoutCredentials(address))
	}
	data, err := get(ctx, client, link, maxIndex)
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %s", reason(err))
	}
	scratch, err := f.store.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	name := filepath.Join(scratch, "index.yaml") // Helm reads an index only from a file
	if err := os.WriteFile(name, data, 0o600); err != nil {
		return nil, err
	}
	parsingIndex.Lock()
	defer parsingIndex.Unlock()
	index, err := repo.LoadIndexFile(name)
	if err != nil {
		return nil, errors.New("index.yaml is not a chart repository's index")
	}
	return index, nil
}

// unpackChart reads an archive in memory. Helm refuses one that is too large or names a path outside itself.
func unpackChart(version string, data []byte) (download, error) {
	unpacked, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return download{}, fmt.Errorf("it is not a valid chart archive: %w", err)
	}
	chart := download{resolved: version}
	for _, f := range unpacked {
		// What a packaged chart holds has been through its ignore rules already.
		if f.Name != ".helmignore" {
			chart.files = append(chart.files, file{name: f.Name, data: f.Data})
		}
	}
	if !slices.ContainsFunc(chart.files, func(f file) bool { return f.name == "Chart.yaml" }) {
		return download{}, errors.New("the archive has no Chart.yaml")
	}
	return chart, nil
}
