package remote

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"oras.land/oras-go/v2/registry"

	"github.com/gitopsvet/gitopsvet/repograph"
)

const dockerHub = "docker.io"

// Image returns the source that a container's image stands for, with the defaults that a container
// runtime adds. It reports false for text that is no image reference, such as one with a variable.
func Image(written string) (repograph.Remote, bool) {
	host, rest, hasSlash := strings.Cut(written, "/")
	if !hasSlash || !strings.ContainsAny(host, ".:") && host != "localhost" {
		host, rest = dockerHub, written
	}
	if host == "index."+dockerHub {
		host = dockerHub
	}
	if host == dockerHub && !strings.Contains(rest, "/") {
		rest = "library/" + rest
	}
	reference, err := registry.ParseReference(host + "/" + rest)
	if err != nil {
		return repograph.Remote{}, false
	}
	return repograph.Remote{
		Kind:    repograph.RemoteImage,
		URL:     ociScheme + reference.Registry + "/" + reference.Repository,
		Version: cmp.Or(reference.Reference, "latest"),
		Match:   repograph.MatchName,
	}, true
}

func imageReference(source repograph.Remote) string {
	separator := ":"
	if isDigest(source.Version) {
		separator = "@"
	}
	return strings.TrimPrefix(source.URL, ociScheme) + separator + source.Version
}

func isDigest(reference string) bool { return strings.Contains(reference, ":") }

// findImage returns nil if a registry has an image.
func (f *Fetcher) findImage(ctx context.Context, address, reference string) error {
	return f.withRegistry(ctx, address, func(r ociRepository) error {
		// HEAD does not count against Docker Hub's pull limit, but only GET says why there is no image.
		status, err := r.headManifest(ctx, reference)
		switch {
		case err != nil:
			return err
		case status == http.StatusOK:
			return nil
		case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusTooManyRequests:
			return statusError{r.Reference.Host(), status}
		}
		_, err = r.manifest(ctx, reference)
		return err
	})
}
