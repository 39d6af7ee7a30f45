package remote

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/input/remote/remotetest"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const isPrivateAddress = "is a private address"

func restricted(t *testing.T, options Options, base Deployed) *Fetcher {
	t.Helper()
	fetcher := NewFetcher(NewStore(t.TempDir()), options)
	fetcher.Restrict(base)
	return fetcher
}

// forbidden is a server to which nothing may connect.
func forbidden(t *testing.T) string {
	t.Helper()
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("a private address was contacted") }
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// resolving returns a resolver that knows only some names.
func resolving(names map[string]string) func(context.Context, string, string) ([]netip.Addr, error) {
	return func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if address, err := netip.ParseAddr(names[host]); err == nil {
			return []netip.Addr{address}, nil
		}
		return nil, errors.New("no such host")
	}
}

// These addresses are only classified. Nothing dials them.
func TestIsPrivate(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1 " +
			":: ::1 fd00::1 fe80::1%eth0 ::ffff:10.0.0.1 64:ff9b::10.0.0.1",
		false: "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := isPrivate(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s: private is %v", address, got)
			}
		}
	}
}

func TestAChangeCannotReachAPrivateAddress(t *testing.T) {
	inner := forbidden(t)
	var base Deployed
	known := func(handler http.Handler) string {
		server := serve(t, handler)
		base.URLs = append(base.URLs, server)
		return server
	}
	repository := remotetest.Repository(versions("1.0.0")...)
	linkingTo := func(link string) string {
		return known(answer("entries: {db: [{version: 1.0.0, urls: ['" + link + "']}]}"))
	}
	tokenFromInner := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+inner+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
	byName, mirroredIn := strings.Replace(inner, "127.0.0.1", "localhost", 1), known(repository)
	want := map[repograph.Remote]string{chart(known(repository), ""): "1.0.0"}
	for _, source := range []repograph.Remote{
		chart(inner, ""), chart(byName, ""), chart(oci(inner), ""), chart(mirroredIn, ""),
		{Kind: repograph.RemoteFile, URL: inner + "/a.yaml"},
		gitAt(inner, ""), gitAt(byName, ""), gitAt(strings.Replace(inner, "http", "git", 1), ""), gitAt(strings.Replace(inner, "http", "ssh", 1), ""),
		chart(known(redirectTo(inner)), ""), chart(known(except(repository, ".tgz", redirectTo(byName))), ""), gitAt(known(redirectTo(inner)), ""),
		chart(linkingTo(inner+"/db.tgz"), ""), chart(linkingTo(oci(inner)+"/db:1.0.0"), ""),
		chart(oci(known(http.HandlerFunc(tokenFromInner))), "1.0.0"),
	} {
		want[source] = isPrivateAddress
	}
	expectOf(t, restricted(t, Options{AllowHosts: []string{"*"}, Mirrors: map[string]string{mirroredIn: inner}}, base), want)
}

func TestWhatBaseOrTheUserNamesMayBePrivate(t *testing.T) {
	repository := remotetest.Repository(versions("1.0.0", "2.0.0")...)
	git, _ := gitServer(t)
	same, mirror, allowed := serve(t, repository), serve(t, repository), serve(t, repository)
	onward := serve(t, except(repository, ".tgz", redirectTo(serve(t, repository))))
	moved := serve(t, git)
	renamed, origin := serve(t, redirectTo(moved)), forbidden(t)
	mirrors := map[string]string{origin: mirror}
	base := Deployed{Sources: []repograph.Remote{chart(same, "1.0.0"), chart(onward, "1.0.0")}, URLs: []string{renamed, moved}, Mirrors: mirrors}
	expectOf(t, restricted(t, Options{Mirrors: mirrors, AllowHosts: []string{"*", strings.TrimPrefix(allowed, "http://")}}, base), map[repograph.Remote]string{
		chart(same, "2.0.0"): "2.0.0", chart(origin, "2.0.0"): "2.0.0", chart(allowed, "2.0.0"): "2.0.0", gitAt(renamed, ""): "v2.0.0",
		// Base's own chart may lead anywhere. The change's may not.
		chart(onward, "1.0.0"): "1.0.0", chart(onward, "2.0.0"): isPrivateAddress,
	})
}

// Only the fetcher's resolver knows the name, so git arrives only if it dials the address that was checked.
func TestGitDialsTheAddressThatWasChecked(t *testing.T) {
	git, _ := gitServer(t)
	log := filepath.Join(t.TempDir(), "arguments")
	t.Setenv("GIT_SSH_COMMAND", `f() { echo "$@" >>`+log+`; false; }; f`)
	fetcher := restricted(t, Options{}, Deployed{})
	fetcher.lookup = resolving(map[string]string{"git.invalid": "127.0.0.1"})
	fetcher.isPrivate = func(netip.Addr) bool { return false }
	expectOf(t, fetcher, map[repograph.Remote]string{
		gitAt(strings.Replace(serve(t, git), "127.0.0.1", "git.invalid", 1), ""): "v2.0.0",
		gitAt("https://other.invalid", ""):                                       "no such host",
		{Kind: repograph.RemoteGit, URL: "git@git.invalid:acme/shared"}:          "fetch failed: git: ",
	})
	if arguments, _ := os.ReadFile(log); !strings.Contains(string(arguments), "-o HostName=127.0.0.1 -o HostKeyAlias=git.invalid") {
		t.Errorf("ssh got %q", arguments)
	}
}

func TestBehindAProxyTheNameIsChecked(t *testing.T) {
	proxy, _ := url.Parse(serve(t, remotetest.Repository(versions("1.0.0")...)))
	fetcher := restricted(t, Options{}, Deployed{})
	fetcher.proxy = http.ProxyURL(proxy)
	fetcher.lookup = resolving(map[string]string{"inner.invalid": "127.0.0.1"})
	expectOf(t, fetcher, map[repograph.Remote]string{
		chart("http://public.invalid", ""): "1.0.0", chart("http://inner.invalid", ""): isPrivateAddress, chart("http://undotted", ""): "no such host",
	})
}

func TestAChangesOwnMirrorSuppliesNoLaterFetch(t *testing.T) {
	mirror, source := serve(t, remotetest.Repository(versions("1.0.0")...)), chart(forbidden(t), "1.0.0")
	fetcher := restricted(t, Options{Mirrors: map[string]string{source.URL: mirror}}, Deployed{URLs: []string{mirror}})
	expectOf(t, fetcher, map[repograph.Remote]string{source: "1.0.0"})
	later := NewStore(filepath.Dir(fetcher.store.dir))
	later.HideRerouted()
	if _, err := later.Open(source); !errors.Is(err, tree.ErrNotFetched) {
		t.Errorf("a later fetch finds it: %v", err)
	}
}
