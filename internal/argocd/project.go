package argocd

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type projectSpec struct {
	SourceRepos      []string      `json:"sourceRepos"`
	Destinations     []destination `json:"destinations"`
	SourceNamespaces []string      `json:"sourceNamespaces"`

	ClusterResourceWhitelist   []kindPattern `json:"clusterResourceWhitelist"`
	ClusterResourceBlacklist   []kindPattern `json:"clusterResourceBlacklist"`
	NamespaceResourceWhitelist []kindPattern `json:"namespaceResourceWhitelist"`
	NamespaceResourceBlacklist []kindPattern `json:"namespaceResourceBlacklist"`
}

type kindPattern struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// violation is something of an Application that its project forbids.
type violation struct {
	// What is the forbidden thing, such as "namespace billing", and At where the Application has it.
	What string
	At   repograph.Ref
	// Rule is the part of the project that forbids it.
	Rule repograph.Ref
	Help string
}

// projects checks the Applications of one revision against their projects.
type projects struct {
	graph     *repograph.Graph
	instances map[string]*instance
}

// instance is what the Secrets and settings of one Argo CD add to its projects.
type instance struct {
	clusters []cluster
	// A Secret that names a project permits its repository or cluster there, and a global project adds to others.
	hasScopedRepos, hasScopedClusters, hasGlobalProjects bool
}

// newProjects makes a checker.
func newProjects(graph *repograph.Graph) *projects { return &projects{graph, map[string]*instance{}} }

func (p *projects) instance(name string) *instance {
	if known := p.instances[name]; known != nil {
		return known
	}
	imported := p.graph.ImportOf(name)
	in := &instance{
		hasScopedRepos: imported.Argo.HasScopedRepositories, hasGlobalProjects: imported.Argo.Settings["globalProjects"] != "",
		hasScopedClusters: slices.ContainsFunc(imported.Argo.Clusters, func(c repograph.ArgoCluster) bool { return c.Project != "" }),
	}
	var secrets []*repograph.Manifest
	for _, object := range slices.Concat(p.graph.OfKind(name, repograph.Secret), p.graph.OfKind(name, repograph.ConfigMap)) {
		m := object.Manifest
		if m.Labels[secretTypeLabel] == "" && m.Name != "argocd-cm" {
			continue
		}
		data := manifest.Decoded[secretData](m)
		scoped := data.Data["project"]+data.StringData["project"] != ""
		in.hasScopedRepos = in.hasScopedRepos || scoped && m.Labels[secretTypeLabel] == "repository"
		in.hasScopedClusters = in.hasScopedClusters || scoped && m.Labels[secretTypeLabel] == "cluster"
		in.hasGlobalProjects = in.hasGlobalProjects || data.Data["globalProjects"] != ""
		secrets = append(secrets, m)
	}
	in.clusters, p.instances[name] = withImportedClusters(clustersIn(secrets), imported), in
	return in
}

// violations returns what an Application's project forbids of it. It returns none if the project is not in git.
func (p *projects) violations(app *repograph.Owner) []violation {
	check, isKnown := p.permissionOf(app)
	if !isKnown {
		return nil
	}
	if found := append(check.sources(), check.destination()...); len(found) > 0 {
		return found
	}
	return check.objects()
}

func (p *projects) permissionOf(app *repograph.Owner) (check permission, isKnown bool) {
	if app.ID.GroupKind() != Application || app.Assumed || app.Object.Manifest.Inferred != repograph.NotInferred {
		return check, false
	}
	id := AppProject.Named(app.ID.Cluster, app.ID.Namespace, appOf(app.Object.Manifest).Project)
	for _, reference := range app.References {
		id = reference.Target
	}
	project := p.graph.Object(id)
	if project == nil || len(p.graph.Copies(id)) > 1 || p.instance(id.Cluster).hasGlobalProjects {
		return check, false
	}
	// Argo CD creates the default project itself, and an apply keeps the fields that a manifest leaves out.
	if id.Name == "default" && !bytes.Contains(project.Manifest.JSON, []byte(`"sourceRepos"`)) && !bytes.Contains(project.Manifest.JSON, []byte(`"destinations"`)) {
		return check, false
	}
	return permission{p.instance(id.Cluster), p.graph, app, project, manifest.Spec[projectSpec](project.Manifest)}, true
}

// permission is the check of one Application.
type permission struct {
	*instance
	graph   *repograph.Graph
	app     *repograph.Owner
	project *repograph.Object
	spec    *projectSpec
}

func (p permission) violation(what string, at repograph.Ref, list, verb string) violation {
	return violation{what, at, p.project.Ref("spec." + list), fmt.Sprintf("%s `spec.%s` of %s, or use another project", verb, list, p.project.ID.Title())}
}

func (p permission) sources() []violation {
	var found []violation
	for _, s := range appOf(p.app.Object.Manifest).sources() {
		if !p.hasScopedRepos && !unknown.Has(s.RepoURL) && !p.spec.permitsRepo(s.RepoURL) {
			found = append(found, p.violation("repository "+tree.WithoutCredentials(s.RepoURL), p.app.Ref(s.field+".repoURL"), "sourceRepos", "allow it, in this spelling, in"))
		}
	}
	return found
}

var scpForm = regexp.MustCompile(`^([^/@]+@[^/:]+):`)

// comparableURL is Argo CD's own normal form, in which the https and ssh spellings stay different.
func comparableURL(url string) string {
	url = scpForm.ReplaceAllString(strings.ToLower(strings.TrimSpace(url)), "$1/")
	return strings.TrimPrefix(strings.TrimSuffix(url, ".git"), "ssh://")
}

func (s *projectSpec) permitsRepo(url string) bool {
	permitted := false
	for _, written := range s.SourceRepos {
		pattern, denies := strings.CutPrefix(written, "!")
		matched := written == "*" || unknown.Has(pattern) || globMatches(comparableURL(pattern), comparableURL(url), '/')
		if denies && matched {
			return false
		}
		permitted = permitted || denies || matched
	}
	return permitted
}

func (p permission) target() destination {
	return appOf(p.app.Object.Manifest).Destination.resolve(p.clusters)
}

func (p permission) destination() []violation {
	d := p.target()
	if p.permitsDestination(d) {
		return nil
	}
	what := fmt.Sprintf("namespace %q of cluster %s", d.Namespace, cmp.Or(d.Name, d.Server))
	return []violation{p.violation(what, p.app.Ref("spec.destination.namespace"), "destinations", "allow it in")}
}

// permitsDestination accepts a cluster whose name or server git does not tell.
func (p permission) permitsDestination(d destination) bool {
	if p.hasScopedClusters || unknown.Has(d.Name+d.Server+d.Namespace) {
		return true
	}
	matches := func(pattern, text string) bool {
		pattern, denies := strings.CutPrefix(pattern, "!")
		return unknown.Has(pattern) || globMatches(pattern, text) != denies
	}
	denies := func(pattern, text string) bool {
		return text != "" && strings.HasPrefix(pattern, "!") && !matches(pattern, text)
	}
	if d.Name == localName && appOf(p.app.Object.Manifest).Destination.Name == "" {
		d.Name = "" // a Secret outside git may rename it
	}
	permitted := false
	for _, allowed := range p.spec.Destinations {
		byName := allowed.Name != "" && (d.Name == "" || matches(allowed.Name, d.Name))
		byServer := allowed.Server != "" && (d.Server == "" || matches(strings.TrimSuffix(allowed.Server, "/"), d.Server))
		inNamespace := matches(allowed.Namespace, d.Namespace)
		switch {
		case (byName || byServer) && inNamespace:
			permitted = true
		case denies(allowed.Name, d.Name), denies(allowed.Server, d.Server) && inNamespace,
			denies(allowed.Namespace, d.Namespace) && byServer && d.Server != "":
			return false
		}
	}
	return permitted
}

// objects returns one violation for each forbidden kind and namespace.
func (p permission) objects() []violation {
	var found []violation
	seen := map[string]bool{}
	for _, object := range p.app.Objects {
		if v, forbidden := p.object(object); forbidden && !seen[v.What] && object.Handling.Update != repograph.Skipped {
			seen[v.What], found = true, append(found, v)
		}
	}
	return found
}

func (p permission) object(object *repograph.Object) (violation, bool) {
	id, s := object.ID, p.spec
	namespaced, known := p.graph.Namespaced(id.GroupKind())
	asNamespaced := forbiddenBy(id, "namespace", s.NamespaceResourceWhitelist == nil, s.NamespaceResourceWhitelist, s.NamespaceResourceBlacklist)
	list := forbiddenBy(id, "cluster", false, s.ClusterResourceWhitelist, s.ClusterResourceBlacklist)
	if !known && (list == "" || asNamespaced == "") {
		return violation{}, false
	}
	if namespaced {
		list = asNamespaced
	}
	if list != "" {
		verb := "allow it in"
		if strings.HasSuffix(list, "Blacklist") {
			verb = "take it out of"
		}
		return p.violation("kind "+id.Kind, object.Ref("kind"), list, verb), true
	}
	d := p.target()
	d.Namespace = id.Namespace
	if !namespaced || id.Namespace == "" || p.permitsDestination(d) {
		return violation{}, false
	}
	return p.violation(fmt.Sprintf("namespace %q", id.Namespace), object.Ref("metadata.namespace"), "destinations", "allow it in"), true
}

// forbiddenBy names the list that forbids an object, or gives "".
func forbiddenBy(id repograph.ID, scope string, allowsAll bool, allowed, denied []kindPattern) string {
	matches := func(p kindPattern) bool {
		kind, _ := path.Match(p.Kind, id.Kind)
		group, _ := path.Match(p.Group, id.Group)
		name, _ := path.Match(p.Name, id.Name)
		return kind && group && (name || p.Name == "")
	}
	switch {
	case slices.ContainsFunc(denied, matches):
		return scope + "ResourceBlacklist"
	case !allowsAll && !slices.ContainsFunc(allowed, matches):
		return scope + "ResourceWhitelist"
	}
	return ""
}
