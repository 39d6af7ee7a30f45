package kustomize

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// remoteHost matches the start of what kustomize would download or clone.
var remoteHost = regexp.MustCompile(`(?i)^(?:git::)?((?:https?|ssh)://[^/]*/?|file://|[a-z][a-z0-9-]*@[^/:]*[/:]?|github\.com[/:])`)

func isRemote(entry string) bool { return remoteHost.MatchString(entry) }

func remoteFile(entry string) repograph.Remote {
	return repograph.Remote{Kind: repograph.RemoteFile, URL: entry}
}

// parseRemote splits a resource's URL into what to download and a path inside that.
func parseRemote(entry string) (remote repograph.Remote, below string) {
	address, query, _ := strings.Cut(entry, "?")
	values, _ := url.ParseQuery(query) // kustomize ignores a bad query too
	ref := cmp.Or(values.Get("ref"), values.Get("version"))
	found := remoteHost.FindStringSubmatch(address)
	host, rest := found[1], address[len(found[0]):]
	isWeb := strings.HasPrefix(strings.ToLower(entry), "http")
	if isWeb && ref == "" && looksLikeFile(rest) {
		return remoteFile(entry), ""
	}
	if strings.HasPrefix(strings.ToLower(host), "github.com") {
		host = "https://github.com/"
	}
	repo, below := splitRepo(rest)
	remote = repograph.Remote{Kind: repograph.RemoteGit, URL: host + repo, Version: ref, Match: repograph.MatchFullName}
	// kustomize tries every web address as a file first. Here that is spared where the address can only be a repository's.
	isGitHubFolder := host == "https://github.com/" && !strings.HasPrefix(below, "/raw/")
	if isWeb && !isGitHubFolder && !looksLikeRepository.MatchString(address) {
		remote.File = entry
	}
	return remote, below
}

func looksLikeFile(urlPath string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(urlPath)) || strings.Contains(urlPath, "/releases/")
}

// looksLikeRepository matches a URL that marks where its repository ends.
var looksLikeRepository = regexp.MustCompile(`[^:]//|/_git/|\.git(/|$)`)

// repoPaths are the ways in which a URL's path shows where the repository ends, in kustomize's order.
var repoPaths = []*regexp.Regexp{
	regexp.MustCompile(`^(.*?_git/[^/]*)(.*)`),
	regexp.MustCompile(`^(.*?)//(.*)`),
	regexp.MustCompile(`^(.*?\.git)(.*)`),
	regexp.MustCompile(`^([^/]+/[^/]+)(.*)`),
}

func splitRepo(urlPath string) (repo, below string) {
	for _, pattern := range repoPaths {
		if found := pattern.FindStringSubmatch(urlPath); found != nil {
			return found[1], found[2]
		}
	}
	return urlPath, ""
}

// download mounts remote content that was fetched earlier, and gives its path from the layer.
// If there is none, it records a gap.
func (e *entries) download(entry string, remote repograph.Remote, below string) string {
	view, err := e.files.mounts[0].Remote(remote)
	if err != nil {
		e.gaps = append(e.gaps, remoteGap(entry, remote, err))
		return ""
	}
	if names := view.List("."); len(names) == 1 && (remote.Kind == repograph.RemoteFile || names[0] == tree.DownloadedFile) {
		below = names[0]
	}
	up := strings.Repeat("../", strings.Count(e.layer.dir, "/"))
	return path.Join(up, e.files.mount(view), path.Clean("/"+below))
}
