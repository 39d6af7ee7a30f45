package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"
)

const (
	// maxSilence is how long a server that has answered before may send nothing.
	maxSilence = 30 * time.Second
	// offlineAfter is how many servers must stay silent, with none that answers, to show that there is no network.
	offlineAfter = 3
	// maxBusyRetries is how often a server that answers 429 is asked again. Each wait is twice the last.
	maxBusyRetries = 4
)

var (
	errSilent  = errors.New("the server went silent")
	errOffline = errors.New("no server answers: is there a network?")
)

// servers is what one run has learned of the servers that it asked. So a dead one costs one wait, not one for each source.
type servers struct {
	// patience is how long a server gets for its first sign of life, and busyWait the first wait after a 429.
	patience, busyWait time.Duration
	// online ends when there proves to be no network.
	online    context.Context //nolint:containedctx // it is a signal, and belongs to no call
	goOffline context.CancelFunc

	mutex     sync.Mutex
	byHost    map[string]*server
	anyAnswer bool
	silent    int
}

func newServers(patience time.Duration) *servers {
	all := &servers{patience: patience, busyWait: time.Second, byHost: map[string]*server{}}
	all.online, all.goOffline = context.WithCancel(context.Background())
	return all
}

type server struct {
	*servers
	host string
	// alive ends when the server proves silent. That ends the other requests which wait for it.
	alive    context.Context //nolint:containedctx // as online
	markDead context.CancelFunc
	// turn is locked by a request that waits out a rate limit, so that no other takes its slot.
	turn sync.RWMutex

	// The mutex of servers guards these two. Failure is why the server is not asked again.
	answered bool
	failure  error
}

func (all *servers) at(address *url.URL) *server {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	host := address.Hostname() + ":" + portOf(address)
	if all.byHost[host] == nil {
		alive, markDead := context.WithCancel(all.online)
		all.byHost[host] = &server{servers: all, host: address.Host, alive: alive, markDead: markDead}
	}
	return all.byHost[host]
}

func (s *server) hasAnswered() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.answered
}

func (s *server) markAnswered() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.answered, s.anyAnswer = true, true
}

// unavailable returns the reason not to ask the server, or nil.
func (s *server) unavailable() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failure == nil && s.online.Err() != nil {
		return errOffline
	}
	return s.failure
}

// giveUp records why the server is not asked again, and returns that. The cause may be errSilent.
func (s *server) giveUp(cause error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failure == nil && errors.Is(cause, errSilent) {
		s.silent++
		cause = fmt.Errorf("%s does not answer", s.host)
		s.markDead()
	}
	if s.silent >= offlineAfter && !s.anyAnswer {
		s.goOffline()
	}
	s.failure = cmp.Or(s.failure, cause)
	return s.failure
}

// await runs a short exchange with the server, which must end before the patience does.
func (s *server) await(ctx context.Context, exchange func(context.Context) error) error {
	if err := s.unavailable(); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	err := exchange(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return s.giveUp(errSilent)
	}
	return err
}

// roundTrip sends a request, and waits out a rate limit. Requests that are refused try again one at a time.
func (s *server) roundTrip(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	s.turn.RLock()
	s.turn.RUnlock() //nolint:staticcheck // it only waits for those before it
	response, err := s.send(transport, request)
	if err != nil || response.StatusCode != http.StatusTooManyRequests {
		return response, err
	}
	_ = response.Body.Close()
	s.turn.Lock()
	defer s.turn.Unlock()
	for attempt := range maxBusyRetries {
		wait := max(retryAfter(response), s.busyWait<<attempt)
		if wait > maxRetryAfter || s.unavailable() != nil {
			break
		}
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(wait):
		}
		if response, err = s.send(transport, request); err != nil || response.StatusCode != http.StatusTooManyRequests {
			return response, err
		}
		_ = response.Body.Close()
	}
	return nil, s.giveUp(statusError{s.host, http.StatusTooManyRequests})
}

// send makes one request, and ends it when the server has been silent for too long.
func (s *server) send(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	if err := s.unavailable(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	firstAnswer := time.AfterFunc(s.patience, func() {
		if !s.hasAnswered() {
			cancel(errSilent)
		}
	})
	defer firstAnswer.Stop()
	defer context.AfterFunc(s.alive, func() { cancel(errSilent) })()
	body := &watchedBody{silence: time.AfterFunc(maxSilence, func() { cancel(errSilent) }), cancel: cancel}
	response, err := transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotFirstResponseByte: s.markAnswered,
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) {
			if err == nil {
				s.markAnswered()
			}
		},
	})))
	if err == nil {
		body.ReadCloser, response.Body = response.Body, body
		return response, nil
	}
	body.stop()
	if errors.Is(context.Cause(ctx), errSilent) {
		return nil, s.giveUp(errSilent)
	}
	return nil, err
}

// watchedBody restarts a timer at each read.
type watchedBody struct {
	io.ReadCloser
	silence *time.Timer
	cancel  context.CancelCauseFunc
}

func (b *watchedBody) Read(into []byte) (int, error) {
	b.silence.Reset(maxSilence)
	return b.ReadCloser.Read(into)
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

func (b *watchedBody) stop() {
	b.silence.Stop()
	b.cancel(nil)
}
