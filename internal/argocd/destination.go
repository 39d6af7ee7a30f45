package argocd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/suggest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file finds the Applications whose destination is not exactly one cluster of their Argo CD.

const destinationHelp = "give the name or the server of a cluster that Argo CD knows, and check the spelling of each parameter"

// unfilled matches what a template leaves for a parameter that it does not have.
var unfilled = regexp.MustCompile(`\{\{.*?\}\}|<no value>`)

// fault says why no cluster can match a destination, and in which of its fields. The message is empty if one may.
func (d destination) fault() (message, field string) {
	switch {
	case unknown.Has(d.Name + d.Server):
		return "", ""
	case d.Name != "" && d.Server != "":
		return "its destination has both a name and a server", "name"
	case d.Name == "" && d.Server == "" && d.Namespace != "":
		return "its destination has neither a name nor a server", "namespace"
	case unfilled.MatchString(d.Name):
		return "no cluster is named " + d.Name, "name"
	case unfilled.MatchString(d.Server):
		return "no cluster has the server " + d.Server, "server"
	}
	return "", ""
}

// address is the one field by which a destination names its cluster.
type address struct{ field, value string }

func (d destination) address() address {
	if d.Server == "" {
		return address{"name", d.Name}
	}
	return address{"server", strings.TrimRight(d.Server, "/")}
}

// of returns what a cluster has in that field.
func (a address) of(c cluster) string {
	if a.field == "name" {
		return c.name
	}
	return c.server
}

func (a address) matches(c cluster) bool { return a.of(c) == a.value }

func (a address) failure(message, help string) repograph.Failure {
	return repograph.Failure{Message: message, Field: "spec.destination." + a.field, Help: help}
}

func (a address) notFound() string { return fmt.Sprintf("no cluster has the %s %s", a.field, a.value) }

func (a address) isNotRegisteredByHand() repograph.Assumption {
	return repograph.Assumption{
		Kind: repograph.AssumedCluster, Subject: a.value, Message: "no such cluster is registered outside git",
		Evidence: "neither git, the config nor an import has it", Config: "clusters: [{name: NAME, server: URL}]",
	}
}

func (r *renderer) checkDestination(spec *appSpec) {
	if r.live == nil || r.owner.Object.Manifest.Inferred != repograph.NotInferred {
		return
	}
	d := spec.Destination
	if message, field := d.fault(); message != "" {
		r.refuse(repograph.Failure{Message: message, Field: "spec.destination." + field, Help: destinationHelp}, repograph.Assumption{})
		return
	}
	if isSet(r.owner.Parent()) && spec.SyncPolicy.SyncOptions.has("CreateNamespace=true") && unfilled.MatchString(d.Namespace) {
		r.refuse(repograph.Failure{
			Message: "no namespace can be named " + d.Namespace, Field: "spec.destination.namespace", Help: "correct the parameter",
		}, repograph.Assumption{})
	}
	switch a := d.address(); {
	case a.value == "" || unknown.Has(a.value):
	case a.matches(localCluster):
		r.checkLocalIsOn(a)
	default:
		r.checkRegistered(a)
	}
}

// checkLocalIsOn refuses Argo CD's own cluster where the settings that git applies turn it off.
func (r *renderer) checkLocalIsOn(a address) {
	isWritten := func(written writtenSetting) bool { return written.Key == inClusterSetting }
	if slices.ContainsFunc(scan(r.rev).Settings, isWritten) && r.appliedSettings(settingsMap)[inClusterSetting] == "false" {
		message := fmt.Sprintf("%s in %s turns its cluster off", inClusterSetting, settingsMap)
		r.refuse(a.failure(message, "send it to another cluster, or take that setting out"), repograph.Assumption{})
	}
}

func (r *renderer) checkRegistered(a address) {
	clusters := r.registered()
	if slices.ContainsFunc(clusters, a.matches) {
		r.checkUnambiguous(a, clusters)
		return
	}
	if slices.ContainsFunc(clusters, func(c cluster) bool { return unknown.Has(a.of(c)) }) {
		return
	}
	if secret := r.deployedSecretOf(a); secret != nil {
		r.checkStillRegistered(a, r.idOf(secret))
	} else if help := correctionOf(a, append(clusters, localCluster)); help != "" || r.knowsAllClusters() {
		r.refuse(a.failure(a.notFound(), cmp.Or(help, "correct it, or register the cluster")), a.isNotRegisteredByHand())
	}
}

// checkUnambiguous refuses a name that the Secrets of one Argo CD give to two servers.
func (r *renderer) checkUnambiguous(a address, clusters []cluster) {
	servers := map[string]bool{}
	for _, c := range clusters {
		if a.matches(c) && c.secret != nil && r.idOf(c.secret).Namespace == r.topOwner().ID.Namespace {
			servers[c.server] = true
		}
	}
	if len(servers) > 1 {
		message := fmt.Sprintf("%d clusters have the name %s", len(servers), a.value)
		r.refuse(a.failure(message, "give each cluster Secret a name of its own"), repograph.Assumption{})
	}
}

// deployedSecretOf returns the Secret of base that registers a cluster, or nil.
func (r *renderer) deployedSecretOf(a address) *repograph.Manifest {
	if deployed := r.deployed(); deployed != nil {
		for _, c := range deployed.registered() {
			if a.matches(c) {
				return c.secret
			}
		}
	}
	return nil
}

// checkStillRegistered is for a cluster that git registers at base and not at head. Its Secret may only have been encrypted.
func (r *renderer) checkStillRegistered(a address, id repograph.ID) {
	switch secret := r.live.Find(id); {
	case secret == nil && r.live.IsPruned(id):
		message := fmt.Sprintf("%s once %s is deleted", a.notFound(), id.Title())
		r.refuse(a.failure(message, "remove the Application first, and its cluster in a later change"), a.isNotRegisteredByHand())
	case secret != nil && len(clustersIn([]*repograph.Manifest{secret})) > 0:
		message := fmt.Sprintf("%s, as %s now gives another", a.notFound(), id.Title())
		r.refuse(a.failure(message, "change the destination together with the Secret"), repograph.Assumption{})
	}
}

func (r *renderer) idOf(secret *repograph.Manifest) repograph.ID {
	return repograph.Secret.Named(r.owner.ID.Cluster, cmp.Or(secret.Namespace, r.topOwner().ID.Namespace), secret.Name)
}

// correctionOf says how to mend an address that is a slip for a known cluster, or returns "".
func correctionOf(a address, clusters []cluster) string {
	var known []string
	for _, c := range clusters {
		if c.name == a.value || c.server == a.value {
			return "it is in the wrong field: a cluster's URL goes under `server`, and its name under `name`"
		}
		known = append(known, a.of(c))
	}
	if meant := misspeltCluster(a.value, known); meant != "" {
		return "did you mean " + meant + "? Otherwise register the cluster"
	}
	return ""
}

var digits = regexp.MustCompile(`\d+`)

// misspeltCluster returns the known name or server that another one is a slip for, or "". Clusters are often numbered
// or lettered, so only Argo CD's own may differ in more than one letter that is left out, added or swapped.
func misspeltCluster(written string, known []string) string {
	if isLocalHost(written) {
		return localServer
	}
	if own := suggest.Nearest(written, []string{localName, localServer}); own != "" {
		return own
	}
	meant := suggest.Nearest(written, known)
	if meant == "" || digits.ReplaceAllString(written, "") == digits.ReplaceAllString(meant, "") || suggest.Distance(written, meant) > 1 {
		return ""
	}
	isSwap := slices.Equal(slices.Sorted(slices.Values([]rune(written))), slices.Sorted(slices.Values([]rune(meant))))
	if len(written) == len(meant) && !isSwap {
		return ""
	}
	return meant
}

// isLocalHost reports whether a server is another spelling of Argo CD's own. That works in a pod, but Argo CD compares the text.
func isLocalHost(server string) bool {
	host := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), ":443")
	return slices.Contains([]string{"kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}, host)
}
