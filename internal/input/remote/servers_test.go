package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestASilentServerIsGivenUp(t *testing.T) {
	fetcher := NewFetcher(NewStore(t.TempDir()), Options{Patience: 100 * time.Millisecond})
	silent := remotetest.Silent(t)
	expectOf(t, fetcher, map[repograph.Remote]string{
		chart(silent, ""): "does not answer", chart(oci(silent), ""): "does not answer", gitAt(remotetest.Silent(t), ""): "does not answer",
	})

	// Two dead servers are not yet a dead network. Three are, and then no other is asked.
	unasked := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	expectOf(t, fetcher, map[repograph.Remote]string{chart(remotetest.Silent(t), ""): "does not answer"})
	expectOf(t, fetcher, map[repograph.Remote]string{chart(unasked, ""): "is there a network", gitAt(unasked, ""): "is there a network"})
}

func TestGivingUpEndsTheRequestsThatStillWait(t *testing.T) {
	address, _ := url.Parse(remotetest.Silent(t))
	server := newServers(time.Hour).at(address)
	err := server.await(t.Context(), func(ctx context.Context) error {
		_ = server.giveUp(errSilent) // as another request does
		<-ctx.Done()
		return ctx.Err()
	})
	if err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("the error is %v", err)
	}
}

func TestAServerThatHasAnsweredMayBeSlow(t *testing.T) {
	fetcher := NewFetcher(NewStore(t.TempDir()), Options{})
	repository := remotetest.Repository(versions("1.0.0", "2.0.0")...)
	server := serve(t, except(repository, "2.0.0.tgz", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		repository.ServeHTTP(w, r)
	}))
	expectOf(t, fetcher, map[repograph.Remote]string{chart(server, "1.0.0"): "1.0.0"})

	fetcher.servers.patience = time.Millisecond
	want := map[repograph.Remote]string{chart(server, "2.0.0"): "2.0.0"}
	for range offlineAfter + 1 {
		want[chart(remotetest.Silent(t), "")] = "does not answer"
	}
	expectOf(t, fetcher, want)
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	const interval = 20 * time.Millisecond
	var charts []remotetest.Chart
	for i := range 12 {
		charts = append(charts, versions(fmt.Sprintf("1.0.%d", i))...)
	}
	registry, _ := remotetest.Registry(t, charts...)
	var last atomic.Int64
	limited := serve(t, except(registry, "/manifests/", func(w http.ResponseWriter, r *http.Request) {
		if now, before := time.Now().UnixNano(), last.Load(); now-before < int64(interval) || !last.CompareAndSwap(before, now) {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		registry.ServeHTTP(w, r)
	}))
	var refusals atomic.Int32
	closed := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refusals.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	want := map[repograph.Remote]string{}
	for _, c := range charts {
		want[chart(oci(limited), c.Version)] = c.Version
		want[repograph.Remote{Kind: repograph.RemoteFile, URL: closed + "/" + c.Version}] = "429"
	}
	fetcher := NewFetcher(NewStore(t.TempDir()), Options{})
	fetcher.servers.busyWait = interval
	expectOf(t, fetcher, want)
	if n := refusals.Load(); n > parallelDownloads+maxBusyRetries {
		t.Errorf("%s refuses everything, and was asked %d times", strings.TrimPrefix(closed, "http://"), n)
	}
}
