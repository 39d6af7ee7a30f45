package remote

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

func newTransport() *http.Transport {
	const patience = 30 * time.Second
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: patience}).DialContext,
		TLSHandshakeTimeout:   patience,
		ResponseHeaderTimeout: 2 * patience,
		MaxIdleConnsPerHost:   parallelDownloads,
		ForceAttemptHTTP2:     true,
		// Some servers label an archive as compressed in transit, and its digest is that of the compressed bytes.
		DisableCompression: true,
	}
}

// guard sees every request, redirects and token requests included.
type guard struct {
	allowed allowList
	base    http.RoundTripper
	login   *login
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.allowed.check(request.URL); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "gitopsvet")
	if g.login == nil || !g.login.isFor(request.URL) {
		return g.base.RoundTrip(request)
	}
	if g.login.username != "" || g.login.password != "" {
		request.SetBasicAuth(g.login.username, g.login.password)
	}
	return g.login.transport.RoundTrip(request)
}

// client makes a client that retries a busy server, and uses a login, if given, for its own host alone.
func (f *Fetcher) client(login *login) *http.Client {
	policy := &retry.GenericPolicy{
		Retryable: retry.DefaultPredicate, Backoff: retry.DefaultBackoff,
		MinWait: 200 * time.Millisecond, MaxWait: 10 * time.Second, MaxRetry: 2,
	}
	return &http.Client{
		Transport: &retry.Transport{Base: guard{f.allowed, f.transport, login}, Policy: func() retry.Policy { return policy }},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			const maxRedirects = 10
			if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
				next.Header.Del("Authorization") // Go keeps it for a subdomain or another port
			}
			if len(earlier) >= maxRedirects {
				return fmt.Errorf("it redirects more than %d times", maxRedirects)
			}
			return nil
		},
	}
}

func get(ctx context.Context, client *http.Client, address string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.Request.URL.Host, response.StatusCode)
	}
	if response.ContentLength > limit {
		return nil, sizeError(limit)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, fmt.Errorf("the download was cut short: %w", err)
	}
	if int64(len(data)) > limit {
		return nil, sizeError(limit)
	}
	return data, nil
}

func statusError(host string, status int) error {
	err := fmt.Errorf("%s answered %d %s", host, status, http.StatusText(status))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return fmt.Errorf("%w: it may be private", err)
	}
	return err
}

func sizeError(limit int64) error { return fmt.Errorf("it is larger than %d MiB", limit>>20) }
