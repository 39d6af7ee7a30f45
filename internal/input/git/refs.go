package git

import (
	"net/url"
	"slices"
	"strings"
)

// refs maps each local and remote-tracking branch to the ref that it names, if it is symbolic.
type refs map[string]string

func (r *Repo) readRefs() error {
	out, err := r.git.output("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
	r.refs = refs{}
	for line := range strings.Lines(string(out)) {
		name, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		r.refs[name] = target
	}
	return err
}

// Remote names the remote that a cluster is taken to read: origin, or else the first by name
// with a fetched branch. It is empty if no branch was ever fetched.
func (r *Repo) Remote() string {
	var names []string
	for ref := range r.refs {
		if rest, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case slices.Contains(names, "origin"):
		return "origin"
	}
	return slices.Min(names)
}

// DefaultBranch returns the branch that the remote's HEAD names, or else main or master. It is
// empty if nothing tells.
func (r *Repo) DefaultBranch() string {
	tracking := "refs/remotes/" + r.Remote() + "/"
	if target := r.refs[tracking+"HEAD"]; target != "" {
		return strings.TrimPrefix(target, tracking)
	}
	for _, prefix := range []string{tracking, "refs/heads/"} {
		for _, name := range []string{"main", "master"} {
			if _, ok := r.refs[prefix+name]; ok {
				return name
			}
		}
	}
	return ""
}

// CurrentBranch returns the branch that HEAD names, or "" if it is detached.
func (r *Repo) CurrentBranch() string {
	out, _ := r.git.output("symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(strings.TrimSpace(string(out)), "refs/heads/")
}

// URLs returns the addresses of all remotes, without credentials, both as written and as insteadOf rewrites them.
func (r *Repo) URLs() []string {
	var urls []string
	for _, remote := range r.settings {
		if section, _, variable := remote.split(); section != "remote" || variable != "url" && variable != "pushurl" {
			continue
		}
		urls = append(urls, withoutUser(remote.value))
		for _, alias := range r.settings {
			section, full, variable := alias.split()
			if rest, ok := strings.CutPrefix(remote.value, alias.value); ok && section == "url" && variable == "insteadof" {
				urls = append(urls, withoutUser(full+rest))
			}
		}
	}
	return slices.Compact(urls)
}

func withoutUser(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}
