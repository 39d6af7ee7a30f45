package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
)

var (
	// The forms of a git address are kept narrow, so that git and the allow list read the same host.
	gitURL = regexp.MustCompile(`^(?:https?|ssh|git)://(?:\w[\w.~:%+=-]*@)?` +
		`(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?/[\w.~/%+=,-]*$`)
	scpStyle = regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*)[:/](/?[\w.~][\w.~/+=,-]*)$`)
)

// parseAddress parses a URL, or the host of an address such as git@example.com:acme/shared.
func parseAddress(address string) (*url.URL, error) {
	return url.Parse(scpStyle.ReplaceAllString(address, "ssh://$1/"))
}

// connect points a clone at an address, once it is known that the address may be contacted and that its server answers.
func (f *Fetcher) connect(ctx context.Context, c clone, address string) (clone, error) {
	parsed, err := parseAddress(address)
	isValid := err == nil && (gitURL.MatchString(address) || scpStyle.MatchString(address))
	if !isValid || parsed.Scheme == "ssh" && strings.Contains(address, "%") {
		return c, errors.New("it is not an https, http, ssh or git address")
	}
	if err := f.allowed.check(parsed); err != nil {
		return c, err
	}
	c.address = scpStyle.ReplaceAllString(address, "$1:$2")
	if len(f.allowed) > 0 || !f.mayGoAnywhere(ctx) {
		c.settings = []string{"-c", "http.followRedirects=false"} // movedTo follows them, and checks each
	}
	if !f.mayBePrivate(ctx, parsed) {
		if c, err = f.pinToPublicAddress(ctx, c, parsed); err != nil {
			return c, err
		}
	}
	server := f.servers.at(parsed)
	if server.hasAnswered() {
		return c, server.unavailable()
	}
	// git has no time limit for connecting, so a short question goes first.
	return c, server.await(ctx, func(ctx context.Context) error {
		_, err := c.git(ctx, "ls-remote", "--heads", "--", c.address)
		if err == nil {
			server.markAnswered()
		}
		return err
	})
}

// pinToPublicAddress checks the address of a host, and makes git dial that one. A second lookup could give another.
func (f *Fetcher) pinToPublicAddress(ctx context.Context, c clone, named *url.URL) (clone, error) {
	rewritten, err := c.git(ctx, "ls-remote", "--get-url", "--", c.address)
	if err != nil {
		return c, err
	}
	address, err := parseAddress(rewritten)
	if err != nil {
		return c, errors.New("your git settings rewrite it to an address that can't be checked")
	}
	if !strings.EqualFold(address.Hostname(), named.Hostname()) {
		return c, nil // the user's own insteadOf chose the host
	}
	proxy, _ := f.proxy(&http.Request{URL: address}) // git reports a bad proxy
	found, err := f.publicAddresses(ctx, address, proxy != nil)
	if err != nil || proxy != nil {
		return c, err
	}
	ip, port := found[0].Unmap().String(), portOf(address)
	switch address.Scheme {
	case "git":
		address.Host = net.JoinHostPort(ip, port)
		c.address = address.String()
	case "ssh":
		knownAs := address.Hostname()
		if port != "22" {
			knownAs = "[" + knownAs + "]:" + port
		}
		configured, _ := c.git(ctx, "config", "core.sshCommand") // it fails if there is none
		ssh := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), configured, os.Getenv("GIT_SSH"), "ssh")
		c.env = []string{fmt.Sprintf("GIT_SSH_COMMAND=%s -o HostName=%s -o 'HostKeyAlias=%s'", ssh, ip, knownAs)}
	default:
		var all []string
		for _, one := range found {
			all = append(all, strings.TrimSuffix(net.JoinHostPort(one.Unmap().String(), ""), ":"))
		}
		c.settings = append(c.settings, "-c", "http.curloptResolve="+address.Hostname()+":"+port+":"+strings.Join(all, ","))
	}
	return c, nil
}

// redirected matches what git says of a redirect that it was told not to follow.
var redirected = regexp.MustCompile(`returned error: 30\d`)

// movedTo follows the redirects of a repository, as for one that was renamed, and returns its address.
func (f *Fetcher) movedTo(ctx context.Context, address string) (string, error) {
	const refs = "/info/refs?service=git-upload-pack"
	response, err := open(ctx, f.client(nil), address+refs)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	moved, isRepository := strings.CutSuffix(response.Request.URL.String(), refs)
	if !isRepository {
		return "", errors.New("it redirects to a page that is no repository: it may be private")
	}
	return moved, nil
}
