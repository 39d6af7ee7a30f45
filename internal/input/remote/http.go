package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

func newTransport() *http.Transport {
	const patience = 30 * time.Second
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: patience}).DialContext,
		TLSHandshakeTimeout:   patience,
		ResponseHeaderTimeout: patience,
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

// The limits on asking a busy server again.
const (
	maxRetries    = 2
	maxRetryAfter = time.Minute
)

// retryPolicy waits as long as a busy server asks, or gives up at once if that is too long.
type retryPolicy struct{}

func (retryPolicy) Retry(attempt int, response *http.Response, err error) (time.Duration, error) {
	const giveUp = -1
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() || attempt >= maxRetries {
		return giveUp, nil
	}
	if again, err := retry.DefaultPredicate(response, err); !again {
		return giveUp, err
	}
	wait := max(retryAfter(response), retry.DefaultBackoff(attempt, nil))
	if wait > maxRetryAfter {
		return giveUp, nil
	}
	return wait, nil
}

// retryAfter reads the Retry-After header, which holds seconds or a date. It returns 0 if there is none.
func retryAfter(response *http.Response) time.Duration {
	if response == nil {
		return 0
	}
	header := response.Header.Get("Retry-After")
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32)
	return time.Duration(seconds) * time.Second
}

// client returns a client that retries a busy server, and uses a login, if given, for its own host alone.
func (f *Fetcher) client(login *login) *http.Client {
	return &http.Client{
		Transport: &retry.Transport{
			Base:   guard{f.allowed, f.transport, login},
			Policy: func() retry.Policy { return retryPolicy{} },
		},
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
	var body bytes.Buffer
	err := getInto(ctx, client, address, &body, limit)
	return body.Bytes(), err
}

func getInto(ctx context.Context, client *http.Client, address string, into io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return copyBody(into, response, limit)
}

func readBody(response *http.Response, limit int64) ([]byte, error) {
	var body bytes.Buffer
	err := copyBody(&body, response, limit)
	return body.Bytes(), err
}

func copyBody(into io.Writer, response *http.Response, limit int64) error {
	if response.StatusCode != http.StatusOK {
		return statusError{response.Request.URL.Host, response.StatusCode}
	}
	if response.ContentLength > limit {
		return sizeError(limit)
	}
	size, err := io.Copy(into, io.LimitReader(response.Body, limit+1))
	if err != nil {
		return fmt.Errorf("the download was cut short: %w", err)
	}
	if size > limit {
		return sizeError(limit)
	}
	return nil
}

// statusError is an HTTP answer other than 200.
type statusError struct {
	host   string
	status int
}

func (e statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.host, e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		return text + ": it may be private"
	}
	return text
}

func sizeError(limit int64) error { return fmt.Errorf("it is larger than %d MiB", limit>>20) }
