package remote

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const ociScheme = "oci://"

// Normalize returns the one spelling of a source that controllers write in several.
func Normalize(source repograph.Remote) repograph.Remote {
	if source.Kind == repograph.RemoteFile || source.Kind == repograph.RemoteSchema {
		return source
	}
	source.URL = strings.TrimRight(source.URL, "/")
	if source.Kind != repograph.RemoteChart {
		return source
	}
	if !strings.Contains(source.URL, "://") {
		source.URL = ociScheme + source.URL
	}
	if strings.HasPrefix(source.URL, ociScheme) && source.Name != "" {
		source.URL, source.Name = source.URL+"/"+source.Name, ""
	}
	return source
}

// Describe names a source for the user, without any password.
func Describe(source repograph.Remote) string {
	source = Normalize(source)
	name := tree.WithoutCredentials(source.URL)
	if source.Kind == repograph.RemoteImage {
		return "image " + imageReference(source)
	}
	if source.File != "" {
		return "resource " + tree.WithoutCredentials(source.File)
	}
	if source.Name != "" {
		name += "/" + source.Name
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", source.Kind, name, source.TagPrefix+source.Version))
}

// canMove reports whether a source may name other content later. A digest, a commit and a full version don't.
func canMove(source repograph.Remote) bool {
	return !isFullVersion(source.Version) && !commitID.MatchString(strings.TrimPrefix(source.Version, "sha256:"))
}

// mirrored replaces the longest start of an address that has a mirror. A start ends at a slash.
func mirrored(mirrors map[string]string, address string) string {
	longest, result := 0, address
	for start, mirror := range mirrors {
		start = strings.TrimRight(start, "/")
		rest, ok := strings.CutPrefix(address, start)
		if ok && len(start) > longest && (rest == "" || rest[0] == '/' || rest == ".git") {
			longest, result = len(start), strings.TrimRight(mirror, "/")+rest
		}
	}
	return result
}

// allowList holds the hosts that may be contacted, each perhaps with a port and wildcards.
// An empty list allows all.
type allowList []string

// hostError is a refusal to contact a host.
type hostError string

func (e hostError) Error() string { return string(e) + " is not among the hosts of --allow-host" }

var defaultPorts = map[string]string{"https": "443", "oci": "443", "http": "80", "ssh": "22", "git": "9418"}

func portOf(address *url.URL) string { return cmp.Or(address.Port(), defaultPorts[address.Scheme]) }

func (list allowList) check(address *url.URL) error {
	if len(list) == 0 || slices.ContainsFunc(list, func(pattern string) bool { return matchesHost(pattern, address) }) {
		return nil
	}
	return hostError(address.Host)
}

// names reports whether the list has a host by more than *, which allows every public one.
func (list allowList) names(address *url.URL) bool {
	return slices.ContainsFunc(list, func(pattern string) bool {
		return pattern != "*" && !strings.HasPrefix(pattern, "*:") && matchesHost(pattern, address)
	})
}

func matchesHost(pattern string, address *url.URL) bool {
	host, port, err := net.SplitHostPort(pattern)
	if err != nil {
		host, port = strings.Trim(pattern, "[]"), portOf(address)
	}
	matches, _ := path.Match(strings.ToLower(host), strings.ToLower(address.Hostname())) // a bad pattern matches nothing
	return matches && port == portOf(address)
}
