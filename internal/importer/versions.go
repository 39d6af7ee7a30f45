package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var (
	releasePattern = regexp.MustCompile(`^v?(\d{1,4}\.\d{1,4})\b`)
	// The minor version of kustomize-controller 1 is that of Flux 2.
	kustomizeImage = regexp.MustCompile(`kustomize-controller:v1\.(\d{1,4})\b`)
	argoImage      = regexp.MustCompile(`/argo-?cd:v?(\d{1,4}\.\d{1,4})\b`)
	featureGate    = regexp.MustCompile(`\b\w+=(true|false)\b`)
)

func minorIn(pattern *regexp.Regexp, text string) imports.Minor {
	if found := pattern.FindStringSubmatch(text); found != nil {
		return imports.Minor(found[1])
	}
	return ""
}

// recordVersions reads the controllers' images. The labels of their Deployments or CRDs tell where an image has no tag.
func (r *recorder) recordVersions() {
	versions, gates := &r.file.Versions, &r.file.Flux.FeatureGates
	for _, deployment := range r.ofKind(deploymentKind) {
		for _, container := range manifest.Containers(deployment) {
			if minor := minorIn(kustomizeImage, container.Image); minor != "" {
				versions.Flux = cmp.Or(versions.Flux, "2."+minor)
			}
			versions.Argo = cmp.Or(versions.Argo, minorIn(argoImage, container.Image))
			if deployment.Name == "kustomize-controller" || deployment.Name == "helm-controller" {
				*gates = append(*gates, featureGates(container.Args)...)
			}
		}
	}
	slices.Sort(*gates)
	*gates = slices.Compact(*gates)
	versions.Kubernetes = minorIn(releasePattern, r.kubernetes)
	labelled := r.ofKind(deploymentKind, repograph.CRD)
	versions.Flux = cmp.Or(versions.Flux, labelledVersion(labelled, "flux"))
	versions.Argo = cmp.Or(versions.Argo, labelledVersion(labelled, "argocd"))
}

func featureGates(args []string) []string {
	var gates []string
	for i, arg := range args {
		if strings.HasPrefix(arg, "--feature-gates=") || i > 0 && args[i-1] == "--feature-gates" {
			gates = append(gates, featureGate.FindAllString(strings.TrimPrefix(arg, "--feature-gates="), -1)...)
		}
	}
	return gates
}

func labelledVersion(objects []*repograph.Manifest, product string) imports.Minor {
	for _, m := range objects {
		minor := minorIn(releasePattern, m.Labels["app.kubernetes.io/version"])
		if minor != "" && m.Labels["app.kubernetes.io/part-of"] == product {
			return minor
		}
	}
	return ""
}
