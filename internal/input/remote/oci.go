package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	maxManifest = 4 << 20
	maxTags     = 200_000
)

// A registry answers 404 for a manifest whose media type the request does not accept.
var manifestTypes = strings.Join([]string{
	ocispec.MediaTypeImageManifest,
	ocispec.MediaTypeImageIndex,
	"application/vnd.docker.distribution.manifest.v2+json",
	"application/vnd.docker.distribution.manifest.list.v2+json",
	"*/*",
}, ", ")

// ociRepository is one repository of an OCI registry. It requests manifests itself, since oras
// drops the body of a 404, which tells a registry's answer from a proxy's.
type ociRepository struct{ *orasremote.Repository }

// withRegistry runs a function on the repository at an address. A mirror's address may start with http or https.
func (f *Fetcher) withRegistry(ctx context.Context, address string, use func(ociRepository) error) error {
	scheme, reference, _ := strings.Cut(address, "://")
	repository, err := orasremote.NewRepository(reference)
	if err != nil {
		return errors.New("it is not a valid OCI reference")
	}
	repository.Client = &auth.Client{Client: f.client(nil), Cache: f.tokens, Credential: registryLogin}
	repository.PlainHTTP = scheme == "http"
	err = use(ociRepository{repository})
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Host()) {
		repository.PlainHTTP = true
		err = use(ociRepository{repository})
	}
	if proof, ok := errors.AsType[*AbsentError](err); ok && proof.Newest == "" {
		proof.MayBeHidden = ociRepository{repository}.mayHideItself(ctx)
	}
	if refusal, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError{refusal.URL.Host, refusal.StatusCode}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return statusError{repository.Reference.Host(), http.StatusUnauthorized}
	}
	return err
}

// mayHideItself reports whether fetch has no login for the repository, and sees none of its tags.
func (r ociRepository) mayHideItself(ctx context.Context) bool {
	if login, _ := registryLogin(ctx, r.Reference.Host()); login != auth.EmptyCredential {
		return false
	}
	tags, _ := r.tags(ctx) // those that can't be listed are not seen
	return len(tags) == 0
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// request sends a request for a path below /v2/.
func (r ociRepository) request(ctx context.Context, method, path string) (*http.Response, error) {
	address := url.URL{Scheme: "https", Host: r.Reference.Host(), Path: "/v2/" + path}
	if r.PlainHTTP {
		address.Scheme = "http"
	}
	ctx = auth.AppendRepositoryScope(ctx, r.Reference, auth.ActionPull)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", manifestTypes)
	return r.Client.Do(request)
}

func (r ociRepository) status(ctx context.Context, method, path string) (int, error) {
	response, err := r.request(ctx, method, path)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func (r ociRepository) headManifest(ctx context.Context, reference string) (status int, err error) {
	return r.status(ctx, http.MethodHead, r.Reference.Repository+"/manifests/"+reference)
}

// manifest downloads the manifest of a valid tag or digest. The error is an AbsentError if the registry has none.
func (r ociRepository) manifest(ctx context.Context, reference string) ([]byte, error) {
	response, err := r.request(ctx, http.MethodGet, r.Reference.Repository+"/manifests/"+reference)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, r.explainNotFound(ctx, response.Body, reference)
	}
	data, err := readBody(response, maxManifest)
	if sum, ok := strings.CutPrefix(reference, "sha256:"); ok && err == nil && sum != checksum(data) {
		return nil, errors.New("the manifest does not match its digest")
	}
	return data, err
}

// explainNotFound takes a 404 as proof only from a server that shows itself to be a registry.
func (r ociRepository) explainNotFound(ctx context.Context, body io.Reader, reference string) error {
	var answer struct {
		Errors errcode.Errors `json:"errors"`
	}
	_ = json.NewDecoder(io.LimitReader(body, maxManifest)).Decode(&answer) // any other body has no error codes
	switch {
	case hasCode(answer.Errors, errcode.ErrorCodeDenied), hasCode(answer.Errors, errcode.ErrorCodeUnauthorized):
		return statusError{r.Reference.Host(), http.StatusForbidden}
	case hasCode(answer.Errors, errcode.ErrorCodeNameUnknown):
		return r.noRepository()
	case !hasCode(answer.Errors, errcode.ErrorCodeManifestUnknown) && !r.isRegistry(ctx):
		return statusError{r.Reference.Host(), http.StatusNotFound}
	case isDigest(reference):
		return absence("%s has no such digest", r.Reference.Registry)
	}
	return absence("%s has no such tag", r.Reference.Registry)
}

func (r ociRepository) isRegistry(ctx context.Context) bool {
	status, err := r.status(ctx, http.MethodGet, "")
	return err == nil && status == http.StatusOK
}

func (r ociRepository) noRepository() *AbsentError {
	proof := absence("%s has no repository %s", r.Reference.Registry, r.Reference.Repository)
	proof.WrongName = true
	return proof
}

func hasCode(list errcode.Errors, code string) bool {
	return slices.ContainsFunc(list, func(e errcode.Error) bool { return e.Code == code })
}

func (r ociRepository) tags(ctx context.Context) ([]string, error) {
	var all []string
	err := r.Tags(ctx, "", func(page []string) error {
		all = append(all, page...)
		if len(all) > maxTags {
			return fmt.Errorf("it has more than %d tags", maxTags)
		}
		return nil
	})
	refusal, refused := errors.AsType[*errcode.ErrorResponse](err)
	if refused && refusal.StatusCode == http.StatusNotFound && hasCode(refusal.Errors, errcode.ErrorCodeNameUnknown) {
		return nil, r.noRepository()
	}
	return all, err
}
