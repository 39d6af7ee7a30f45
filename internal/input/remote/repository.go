package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// repository is an HTTP chart repository whose index has been downloaded.
type repository struct {
	address   *url.URL
	client    *http.Client
	indexFile string
	// isWhole is set if the server marked the end of the index, so that a broken connection can't pass for it.
	isWhole  bool
	hasLogin bool
	err      error
}

// repositoryChart downloads a chart from the repository at an address, which may be its source's mirror.
func (b *batch) repositoryChart(ctx context.Context, address string, source repograph.Remote) (download, error) {
	r := memo.Value(&b.repositories, address, func() repository { return b.openRepository(b.forIndex(ctx, source), address) })
	if r.err != nil {
		return download{}, r.err
	}
	b.parsing.Lock()
	chart, err := r.find(source.Name, source.Version)
	b.parsing.Unlock()
	if err != nil {
		return download{}, err
	}
	if len(chart.URLs) == 0 {
		return download{}, errors.New("the index gives no URL for it")
	}
	link := mirrored(b.mirrors, chart.URLs[0])
	if strings.HasPrefix(chart.URLs[0], ociScheme) {
		got, err := b.registryChart(ctx, link, repograph.Remote{Version: chart.Version})
		got.ociLink = tree.WithoutCredentials(chart.URLs[0])
		return got, err
	}
	link, err = r.resolve(link)
	if err != nil {
		return download{}, errors.New("the index gives no valid URL for it")
	}
	// The digest in the index is not compared, since Helm and Flux install an archive that differs from it.
	data, err := get(ctx, r.client, link, maxArchive)
	if err != nil {
		return download{}, err
	}
	return unpackChart(chart.Version, data)
}

func (b *batch) openRepository(ctx context.Context, address string) repository {
	parsed, err := url.Parse(address)
	if err != nil {
		return repository{err: errors.New("it is not a valid URL")}
	}
	login, err := b.repositoryLogin(parsed)
	if err != nil {
		return repository{err: err}
	}
	r := repository{address: parsed, client: b.client(login), hasLogin: login != nil || parsed.User != nil}
	r.indexFile, r.isWhole, err = r.downloadIndex(ctx, b.scratch)
	if err != nil {
		r.err = fmt.Errorf("index.yaml: %s", reason(err))
	}
	return r
}

func (r repository) downloadIndex(ctx context.Context, dir string) (name string, isWhole bool, err error) {
	link, err := r.resolve("index.yaml")
	if err != nil {
		return "", false, err
	}
	response, err := open(ctx, r.client, link)
	if err != nil {
		return "", false, err
	}
	defer response.Body.Close()
	file, err := os.CreateTemp(dir, "index")
	if err != nil {
		return "", false, err
	}
	isWhole = response.ContentLength >= 0 || len(response.TransferEncoding) > 0 || response.ProtoMajor > 1
	return file.Name(), isWhole, errors.Join(copyBody(file, response, maxIndex), file.Close())
}

// resolve reads a link from the repository's folder. A relative one keeps the repository's query, as in Helm.
func (r repository) resolve(link string) (string, error) {
	parsed, err := url.Parse(link)
	if err != nil || parsed.IsAbs() {
		return link, err
	}
	resolved := r.address.JoinPath("/").ResolveReference(parsed)
	resolved.RawQuery = r.address.RawQuery
	return resolved.String(), nil
}

// find returns the version with exactly that name, or else the highest one in that range.
func (r repository) find(chart, wanted string) (chartVersion, error) {
	file, err := os.Open(r.indexFile)
	if err != nil {
		return chartVersion{}, err
	}
	defer file.Close()
	found, err := readIndex(file, chart)
	if err != nil {
		return chartVersion{}, err
	}
	entries := found.Entries[chart]
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	for _, version := range []string{wanted, highest(versions, wanted)} {
		if i := slices.Index(versions, version); i >= 0 && version != "" {
			return entries[i], nil
		}
	}
	switch {
	case len(found.Entries) == 0:
		// Some servers answer so in place of asking for a login.
		return chartVersion{}, errors.New("the index lists no charts: it may be private")
	case !r.isWhole && found.Generated == "":
		return chartVersion{}, errors.New("the index lacks it, but may have been cut short")
	case len(entries) == 0:
		return chartVersion{}, r.noChart(chart, found)
	}
	proof := absence("the index at %s has no version that matches", r.address.Host)
	proof.Newest = highest(versions, "*")
	return chartVersion{}, proof
}

func (r repository) noChart(chart string, found index) error {
	proof := absence("the index at %s has no such chart", r.address.Host)
	proof.WrongName, proof.MayBeHidden = true, !r.hasLogin
	if nearest := suggest.Nearest(chart, found.names()); nearest != "" {
		proof.Proof += ", though it has " + nearest
	}
	return proof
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
