package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

// transports are two pools of connections, so that a request which must stay public never finds a private one open.
type transports struct{ anywhere, public *http.Transport }

// newTransports sets no time limits: a server keeps those. The TLS settings may be nil.
func (f *Fetcher) newTransports(security *tls.Config) transports {
	anywhere := &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return f.proxy(request) },
		TLSClientConfig:     security,
		MaxIdleConnsPerHost: parallelDownloads,
		ForceAttemptHTTP2:   true,
		// Some servers label an archive as compressed in transit, and its digest is that of the compressed bytes.
		DisableCompression: true,
	}
	public := anywhere.Clone()
	public.Proxy, public.DialContext = nil, f.dialPublic
	return transports{anywhere, public}
}

// dialPublic checks each address at the moment that it is dialled, so no answer of DNS can slip another in.
func (f *Fetcher) dialPublic(ctx context.Context, network, host string) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if dialled, err := netip.ParseAddrPort(address); err != nil || f.isPrivate(dialled.Addr()) {
			return privateError(host)
		}
		return nil
	}}
	connection, err := dialer.DialContext(ctx, network, host)
	if refusal, ok := errors.AsType[privateError](err); ok {
		return nil, refusal
	}
	return connection, err
}

// guard sees every request, redirects and token requests included.
type guard struct {
	*Fetcher
	login *login
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.allowed.check(request.URL); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "gitopsvet")
	pools := g.transports
	if g.login != nil && g.login.isFor(request.URL) {
		pools = g.login.transports
		if g.login.username != "" || g.login.password != "" {
			request.SetBasicAuth(g.login.username, g.login.password)
		}
	}
	transport, err := g.choose(pools, request)
	if err != nil {
		return nil, err
	}
	return g.servers.at(request.URL).roundTrip(transport, request)
}

// choose returns the transport that a request may use.
func (g guard) choose(pools transports, request *http.Request) (*http.Transport, error) {
	if g.mayBePrivate(request.Context(), request.URL) {
		return pools.anywhere, nil
	}
	proxy, err := g.proxy(request)
	if err != nil || proxy == nil {
		return pools.public, err
	}
	// The proxy is the user's own, and may be private. It dials the host, so only the name can be checked.
	_, err = g.publicAddresses(request.Context(), request.URL, true)
	return pools.anywhere, err
}

// The limits on asking a server again after a 5xx or a 408. A 429 is the affair of server.roundTrip.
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
			Base:   guard{f, login},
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

func open(ctx context.Context, client *http.Client, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	return client.Do(request)
}

func get(ctx context.Context, client *http.Client, address string, limit int64) ([]byte, error) {
	response, err := open(ctx, client, address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readBody(response, limit)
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
