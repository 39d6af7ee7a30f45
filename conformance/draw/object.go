package draw

import (
	"cmp"
	"fmt"
)

// The kinds of object in a folder of workloads.
const (
	claim       = "PersistentVolumeClaim"
	configMap   = "ConfigMap"
	deployment  = "Deployment"
	helmRelease = "HelmRelease"
	job         = "Job"
	namespace   = "Namespace"
	service     = "Service"
	statefulSet = "StatefulSet"
)

// object is one manifest in a folder of workloads.
type object struct {
	kind string
	// Its name is team-role. A Namespace or a HelmRelease has no role, and is named team.
	team, role string
	// guard protects it from deletion, and handling says when and how it is applied.
	guard    annotation
	handling []annotation

	// revision is the tag of its image, or what a ConfigMap holds.
	revision int
	// extraReplicas and extraSize are added to the usual number of pods and gigabytes.
	extraReplicas, extraSize int
	class                    string
	// relabelled adds a label to its pods and its selector.
	relabelled bool

	release *release
}

func (o *object) key() string {
	if o.role == "" {
		return o.team
	}
	return o.team + "-" + o.role
}

func (o *object) String() string { return o.kind + " " + o.key() }

// manifest returns the object as it is written in a folder.
func (o *object) manifest(f *folder) fields {
	name := f.nameOf(o)
	metadata := fields{"name": name, "annotations": annotations(append([]annotation{o.guard}, o.handling...)...)}
	if o.kind != namespace {
		metadata["namespace"] = f.writtenNamespace()
	}
	m := fields{"apiVersion": "v1", "kind": o.kind, "metadata": metadata}
	labels := fields{"app": name, "tier": choose(o.relabelled, "backend", "")}
	switch o.kind {
	case claim:
		m["spec"] = o.claimSpec(choose(f.substitutes(), "${SIZE}", ""))
	case configMap:
		m["data"] = fields{"release": fmt.Sprint("r", o.revision+1)}
	case service:
		m["spec"] = fields{"selector": fields{"app": name}, "ports": []fields{{"name": "http", "port": 80 + o.revision}}}
	case deployment:
		m["apiVersion"] = "apps/v1"
		m["spec"] = fields{
			"replicas": 1 + o.extraReplicas, "selector": fields{"matchLabels": labels},
			"template": o.pod(labels, f.claimOf(o.team)),
		}
	case statefulSet:
		m["apiVersion"] = "apps/v1"
		m["spec"] = fields{
			"replicas": 1 + o.extraReplicas, "selector": fields{"matchLabels": labels}, "template": o.pod(labels, ""),
			"volumeClaimTemplates": []fields{{
				"apiVersion": "v1", "kind": claim, "metadata": fields{"name": "data"}, "spec": o.claimSpec(""),
			}},
		}
	case job:
		m["apiVersion"] = "batch/v1"
		m["spec"] = fields{"template": o.pod(nil, "")}
	case helmRelease:
		m["apiVersion"] = "helm.toolkit.fluxcd.io/v2"
		m["spec"] = o.release.spec(o)
	}
	return m
}

func (o *object) claimSpec(size string) fields {
	return fields{
		"accessModes": []string{"ReadWriteOnce"}, "storageClassName": cmp.Or(o.class, "standard"),
		"resources": fields{"requests": fields{"storage": cmp.Or(size, fmt.Sprint(10+o.extraSize, "Gi"))}},
	}
}

// pod returns a pod template that mounts a claim, if one is named.
func (o *object) pod(labels fields, claimName string) fields {
	container := fields{"name": "main", "image": fmt.Sprintf("registry.example.com/%s:1.%d.0", o.role, o.revision)}
	spec := fields{"containers": []fields{container}, "restartPolicy": choose(o.kind == job, "Never", "")}
	if claimName != "" {
		container["volumeMounts"] = []fields{{"name": "data", "mountPath": "/data"}}
		spec["volumes"] = []fields{{"name": "data", "persistentVolumeClaim": fields{"claimName": claimName}}}
	}
	return fields{"metadata": fields{"labels": labels}, "spec": spec}
}
