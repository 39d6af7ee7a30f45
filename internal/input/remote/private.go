package remote

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// Deployed is what base names. A job runs inside someone's network, and a change can name any URL. So a fetcher
// that is given this contacts a private address only for base's own sources, and on the hosts that base names.
type Deployed struct {
	Sources []repograph.Remote
	// URLs are other addresses that base names.
	URLs    []string
	Mirrors map[string]string
}

// trust is Deployed, ready to be looked up.
type trust struct {
	mirrors map[string]string
	sources map[repograph.Remote]bool
	// addresses are the URLs of those sources.
	addresses, hosts map[string]bool
}

// Restrict keeps later downloads from private addresses that only the change names. It must not be called during Fetch.
func (f *Fetcher) Restrict(base Deployed) {
	t := &trust{mirrors: base.Mirrors, sources: map[repograph.Remote]bool{}, addresses: map[string]bool{}, hosts: map[string]bool{}}
	urls := slices.Clone(base.URLs)
	for _, mirror := range base.Mirrors {
		urls = append(urls, mirror)
	}
	for _, source := range base.Sources {
		source = Normalize(source)
		t.sources[source], t.addresses[source.URL], urls = true, true, append(urls, source.URL)
	}
	for _, address := range urls {
		if parsed, err := parseAddress(address); err == nil && parsed.Host != "" {
			t.hosts[hostKey(parsed)] = true
		}
	}
	f.trust = t
}

// hostKey takes a host's standard ports for one, since a forge is named over both ssh and https.
func hostKey(address *url.URL) string {
	host := strings.ToLower(address.Hostname())
	if port := portOf(address); port != "22" && port != "80" && port != "443" {
		return host + ":" + port
	}
	return host
}

// hasOwnMirrors reports whether the change has other mirrors than base. They can reroute any source, and any link in an index.
func (f *Fetcher) hasOwnMirrors() bool {
	return f.trust != nil && !maps.Equal(f.mirrors, f.trust.mirrors)
}

type deployedKey struct{}

// forSource marks the requests for a source that base has too. Wherever its server leads, the change did not choose it.
func (f *Fetcher) forSource(ctx context.Context, source repograph.Remote) context.Context {
	return context.WithValue(ctx, deployedKey{}, f.trust != nil && f.trust.sources[source] && !f.hasOwnMirrors())
}

// forIndex is forSource for the index of a chart's repository, which is the same for every version.
func (f *Fetcher) forIndex(ctx context.Context, source repograph.Remote) context.Context {
	return context.WithValue(ctx, deployedKey{}, f.trust != nil && f.trust.addresses[source.URL] && !f.hasOwnMirrors())
}

// mayGoAnywhere reports whether the redirects and links of a download need no check for private addresses.
func (f *Fetcher) mayGoAnywhere(ctx context.Context) bool {
	return f.trust == nil || ctx.Value(deployedKey{}) == true
}

// mayBePrivate reports whether a request may go to this host even if its address is private.
func (f *Fetcher) mayBePrivate(ctx context.Context, address *url.URL) bool {
	return f.mayGoAnywhere(ctx) || f.trust.hosts[hostKey(address)] || f.allowed.names(address)
}

// privateError is a refusal to contact a host.
type privateError string

func (e privateError) Error() string {
	return fmt.Sprintf("%s is a private address that the deployed revision does not name; --allow-host permits it", string(e))
}

var (
	// otherPrivate are "this network", the space that carriers and clouds use inside, and that of protocol assignments.
	otherPrivate = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	}
	// nat64 addresses end in the IPv4 address that they reach.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// isPrivate reports whether an address is private, link-local, loopback or otherwise not on the internet.
func isPrivate(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if !address.IsGlobalUnicast() || address.IsPrivate() {
		return true
	}
	return slices.ContainsFunc(otherPrivate, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// publicName matches a name with a domain. Others, such as 2130706433 or metadata, may mean an inner host to a proxy.
var publicName = regexp.MustCompile(`\.[a-zA-Z][\w-]*\.?$`)

// publicAddresses resolves a host for a proxy or for git, which do their own dialling, and fails if any address is
// private. Behind a proxy, public names often don't resolve. The result is then empty.
func (f *Fetcher) publicAddresses(ctx context.Context, address *url.URL, isProxied bool) ([]netip.Addr, error) {
	var found []netip.Addr
	err := f.servers.at(address).await(ctx, func(ctx context.Context) (err error) {
		found, err = f.lookup(ctx, "ip", address.Hostname())
		if isProxied && publicName.MatchString(address.Hostname()) {
			return nil
		}
		return err
	})
	if slices.ContainsFunc(found, f.isPrivate) {
		return nil, privateError(address.Host)
	}
	return found, err
}
