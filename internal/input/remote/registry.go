package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// registryChart downloads a chart from an OCI registry. A mirror's address may start with http or https.
func (f *Fetcher) registryChart(ctx context.Context, address, version string) (download, error) {
	scheme, reference, _ := strings.Cut(address, "://")
	repository, err := orasremote.NewRepository(reference)
	if err != nil {
		return download{}, errors.New("it is not a valid OCI reference")
	}
	repository.Client = &auth.Client{Client: f.client(nil), Cache: f.tokens, Credential: registryLogin}
	repository.PlainHTTP = scheme == "http"
	version = cmp.Or(repository.Reference.Reference, version)
	chart, err := pull(ctx, repository, version)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Host()) {
		repository.PlainHTTP = true
		chart, err = pull(ctx, repository, version)
	}
	if refusal := (*errcode.ErrorResponse)(nil); errors.As(err, &refusal) {
		return chart, statusError(refusal.URL.Host, refusal.StatusCode)
	} else if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return chart, statusError(repository.Reference.Host(), http.StatusUnauthorized)
	}
	return chart, err
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// pull verifies the manifest and the layer against their digests, through oras.
func pull(ctx context.Context, repository *orasremote.Repository, version string) (download, error) {
	// A tag can't hold a plus sign, so Helm writes an underscore.
	reference := strings.ReplaceAll(version, "+", "_")
	_, data, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
	if errors.Is(err, errdef.ErrNotFound) || errors.Is(err, errdef.ErrInvalidReference) {
		if reference, err = newestTag(ctx, repository, version); err == nil {
			_, data, err = oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
		}
	}
	if err != nil {
		return download{}, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil || len(manifest.Layers) == 0 {
		return download{}, errors.New("the artifact is not a chart")
	}
	layer := manifest.Layers[max(0, slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return layer.MediaType == registry.ChartLayerMediaType
	}))]
	if layer.Size > maxArchive {
		return download{}, sizeError(maxArchive)
	}
	if data, err = content.FetchAll(ctx, repository, layer); err != nil {
		return download{}, fmt.Errorf("the chart's layer: %w", err)
	}
	return unpackChart(strings.ReplaceAll(reference, "_", "+"), data)
}

func newestTag(ctx context.Context, repository *orasremote.Repository, versions string) (string, error) {
	constraint, err := semver.NewConstraint(cmp.Or(versions, "*"))
	if err != nil {
		return "", errNoVersion
	}
	var best string
	err = repository.Tags(ctx, "", func(tags []string) error {
		best = newest(constraint, append(tags, best))
		return nil
	})
	if err == nil && best == "" {
		err = errNoVersion
	}
	return best, err
}

// newest gives the tag of the highest version in a range, or "".
func newest(constraint *semver.Constraints, tags []string) string {
	var best *semver.Version
	var bestTag string
	for _, tag := range tags {
		version, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+"))
		// A build number or a date is a tag that parses as a major version.
		if err == nil && strings.Contains(tag, ".") && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best, bestTag = version, tag
		}
	}
	return bestTag
}
