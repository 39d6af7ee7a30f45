package argocd

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	localName   = controller.LocalCluster
	localServer = "https://kubernetes.default.svc"

	secretTypeLabel = "argocd.argoproj.io/secret-type" //nolint:gosec // the name of a label
)

// cluster is a destination that Argo CD knows.
type cluster struct {
	name, server        string
	labels, annotations map[string]string
	project             string
	// describedBy names the config or an import, for a cluster whose Secret is not in git.
	describedBy string
	// secret is set for one whose Secret is in git.
	secret *repograph.Manifest
}

// localCluster is the one that Argo CD runs in. It needs no Secret.
var localCluster = cluster{name: localName, server: localServer}

func isClusterSecret(m *repograph.Manifest) bool {
	return m.Kind == "Secret" && m.Labels[secretTypeLabel] == "cluster" && !m.Encrypted
}

type secretData struct {
	Data       map[string]string `json:"data"`
	StringData map[string]string `json:"stringData"`
}

func (s *secretData) value(key string) string {
	data, _ := base64.StdEncoding.DecodeString(s.Data[key]) // a placeholder gives nothing
	return strings.TrimSpace(cmp.Or(s.StringData[key], string(data)))
}

// clustersIn returns the clusters that some Secrets register, sorted by name.
func clustersIn(secrets []*repograph.Manifest) []cluster {
	var clusters []cluster
	for _, m := range secrets {
		if !isClusterSecret(m) {
			continue
		}
		data := manifest.Decoded[secretData](m)
		if server := strings.TrimSuffix(data.value("server"), "/"); server != "" {
			clusters = append(clusters, cluster{
				name: cmp.Or(data.value("name"), server), server: server, project: data.value("project"),
				labels: m.Labels, annotations: m.Annotations, secret: m,
			})
		}
	}
	slices.SortStableFunc(clusters, func(a, b cluster) int { return strings.Compare(a.name, b.name) })
	return clusters
}

// registered returns the clusters that git registers, and those of the import and the config.
func (r *renderer) registered() []cluster {
	clusters := withImportedClusters(clustersIn(r.live.OfKind(r.owner.ID.Cluster, repograph.Secret)), r.imported())
	for _, declared := range r.rev.Clusters {
		c := cluster{
			name: declared.Name, server: cmp.Or(declared.Server, unknown.New(declared.Name)), describedBy: theConfig,
			labels: map[string]string{secretTypeLabel: "cluster"}, annotations: declared.Annotations,
		}
		if maps.Copy(c.labels, declared.Labels); c.name == localName && declared.Server == "" {
			c.server = localServer
		}
		clusters = append(slices.DeleteFunc(clusters, func(other cluster) bool { return other.name == c.name }), c)
	}
	return clusters
}

// resolve fills in whichever of the name and the server is missing, if the cluster is known.
func (d destination) resolve(clusters []cluster) destination {
	d.Server = strings.TrimSuffix(d.Server, "/")
	for _, c := range slices.Concat(clusters, []cluster{localCluster}) {
		if d.Server == c.server || d.Server == "" && d.Name == c.name {
			d.Name, d.Server = c.name, c.server
			break
		}
	}
	return d
}

func (d destination) isLocal() bool {
	return strings.HasPrefix(d.Server, localServer) || d.Server == "" && (d.Name == "" || d.Name == localName)
}

// destinationCluster names the cluster to which the Application sends its objects.
func (r *renderer) destinationCluster() string {
	return cmp.Or(r.clusterOf(appOf(r.owner.Object.Manifest).Destination), r.owner.ID.Cluster)
}

func (r *renderer) kubernetesVersion() string {
	if r.live == nil {
		return r.rev.KubernetesVersion
	}
	return controller.KubernetesVersion(r.rev, r.live, r.destinationCluster())
}

// clusterOf names the cluster of a destination. It is empty for the Application's own.
func (r *renderer) clusterOf(d destination) string {
	if !d.isLocal() {
		d = d.resolve(r.registered())
	}
	if d.isLocal() {
		return ""
	}
	name := unknown.Display(strings.TrimPrefix(cmp.Or(d.Name, d.Server), "https://"))
	if own := r.owner.ID.Cluster; own == name || strings.HasSuffix(own, "/"+name) {
		return "" // that is the name by which it was sent there
	}
	return controller.RemoteCluster(r.owner.ID.Cluster, name)
}
