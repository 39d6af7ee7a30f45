package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

const (
	gitRepository = "GitRepository"
	helmChart     = "HelmChart"
	helmRelease   = "HelmRelease"
	kustomization = "Kustomization"

	reconcileRequest = "reconcile.fluxcd.io/requestedAt"
)

// flux drives source-controller, kustomize-controller and helm-controller.
type flux struct{}

func (flux) programs() []string {
	return []string{"source-controller", "kustomize-controller", "helm-controller"}
}

func (flux) ownerKinds() []string {
	return []string{kustomization, helmRelease, helmChart, gitRepository}
}

// install needs the real CRDs, because the controllers rely on their defaults.
func (flux) install(ctx context.Context, c *cluster) error {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("FLUX_CRDS"), "*.toolkit.fluxcd.io_*.yaml"))
	if len(files) == 0 {
		return errors.New("set FLUX_CRDS to a folder with the files of each controller's config/crd/bases")
	}
	for _, file := range files {
		text, err := os.ReadFile(file) //nolint:gosec // The user names the folder.
		if err != nil {
			return err
		}
		crds, err := parseObjects(string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		for _, crd := range crds {
			shortenHealthChecks(crd)
		}
		if err := c.apply(ctx, "lab", crds...); err != nil {
			return err
		}
	}
	return nil
}

// shortenHealthChecks gives Kustomizations a default timeout. Without one, a check that can't pass takes a whole interval.
func shortenHealthChecks(crd object) {
	if crd.text("spec.names.kind") != kustomization {
		return
	}
	for _, version := range crd.list("spec.versions") {
		if timeout, found := version.get("schema.openAPIV3Schema.properties.spec.properties.timeout").(fields); found {
			timeout["default"] = "40s"
		}
	}
}

func (f flux) start(ctx context.Context, l *Lab) (string, error) {
	storageFlags := fmt.Sprintf("--storage-path %s --storage-addr %s --storage-adv-addr %[2]s",
		l.path("home"), loopback(newPort()))
	own := map[string]string{
		"source-controller":    storageFlags,
		"kustomize-controller": "--no-remote-bases",
	}
	for _, program := range f.programs() {
		health := newPort()
		err := l.serve(program, fmt.Sprintf(`%s %s --log-level error --concurrent 100 --requeue-dependency 3s
			--metrics-addr %s --health-addr %s`, program, own[program], loopback(newPort()), loopback(health)))
		if err != nil {
			return "", err
		}
		if err := awaitPort(ctx, health); err != nil {
			return "", err
		}
	}
	// The controllers don't know their own versions.
	return cmp.Or(os.Getenv("FLUX_VERSIONS"), "Flux"), nil
}

// bootstrap applies the root, and creates the namespaces that the first step uses and does not declare.
func (flux) bootstrap(ctx context.Context, t *Trial, root []object) error {
	if t.merged > 1 {
		return nil // from then on, the root applies itself
	}
	needed := map[string]bool{}
	manifests := t.manifests(0)
	for _, o := range manifests {
		needed[o.GetNamespace()], needed[o.text("spec.targetNamespace")] = true, true
	}
	for _, o := range manifests {
		if o.GetKind() == "Namespace" {
			delete(needed, o.GetName())
		}
	}
	for _, o := range root {
		needed[o.GetNamespace()] = true
	}
	var namespaces []object
	for name := range needed {
		if name != "" && !strings.ContainsAny(name, "${") {
			namespace := fields{"apiVersion": "v1", "kind": "Namespace", "metadata": fields{"name": name}}
			namespaces = append(namespaces, object{&unstructured.Unstructured{Object: namespace}})
		}
	}
	// `flux bootstrap` also applies under the controller's name, so that git can later remove a field.
	return t.lab.cluster.apply(ctx, "kustomize-controller", slices.Concat(namespaces, root)...)
}

func (flux) announce(ctx context.Context, t *Trial, order outcome.Order) error {
	sources := t.view.list(gitRepository)
	if order == outcome.Together {
		return t.run(ctx, sources...)
	}
	rank := func(source object) int {
		if source.GetName() == source.GetNamespace() { // the root's source, flux-system/flux-system
			return 0
		}
		return 1
	}
	slices.SortStableFunc(sources, func(a, b object) int { return cmp.Compare(rank(a), rank(b)) })
	if order == outcome.Up {
		slices.Reverse(sources)
	}
	for _, source := range sources {
		if err := t.run(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

// round reconciles the owners one at a time, as their intervals would. All at once, one could find its dependency in mid-run.
func (flux) round(ctx context.Context, t *Trial) error {
	if err := t.run(ctx, t.view.list(helmChart)...); err != nil {
		return err
	}
	for _, owner := range t.view.list(kustomization, helmRelease) {
		if err := t.run(ctx, owner); err != nil {
			return err
		}
	}
	return nil
}

func (flux) wake(ctx context.Context, c *cluster, owner object) error {
	if owner.flag("spec.suspend") {
		return nil
	}
	return c.annotate(ctx, owner, reconcileRequest, rand.Text())
}

func (f flux) read(t *Trial, o object) status {
	if !slices.Contains(f.ownerKinds(), o.GetKind()) {
		return status{}
	}
	s := status{suspended: o.flag("spec.suspend")}
	if s.suspended {
		return s
	}
	for _, entry := range o.list("status.inventory.entries") {
		if parts := strings.Split(entry.text("id"), "_"); len(parts) == 4 {
			s.applies = append(s.applies, newID(parts[3], parts[0], parts[1]))
		}
	}
	ready := o.condition("Ready")
	s.activity = fluxActivity(t.view, o)
	s.progress = fmt.Sprint(o.get("status.lastAppliedRevision"), o.get("status.artifact.revision"),
		o.get("status.upgradeFailures"), o.get("status.installFailures"), ready.text("reason"))
	if ready.text("status") == "False" {
		s.failure = ready.text("message")
	}
	switch ready.text("reason") {
	case "DependencyNotReady":
		for _, dependency := range o.list("spec.dependsOn") {
			namespace := cmp.Or(dependency.text("namespace"), o.GetNamespace())
			s.waitsFor = append(s.waitsFor, newID(o.GetKind(), namespace, dependency.text("name")))
		}
	case "HealthCheckFailed":
		s.waitsFor = slices.Clone(s.applies)
	}
	return s
}

func fluxActivity(v *view, o object) activity {
	ready, request := o.condition("Ready"), o.GetAnnotations()[reconcileRequest]
	switch {
	case o.terminating():
		return waiting
	case request != "" && request != o.text("status.lastHandledReconcileAt"):
		return busy
	case ready.text("status") == "False": // it may be in mid-retry, but the next round waits for that
		return idle
	case ready.text("status") != "True", ready.number("observedGeneration") != o.GetGeneration():
		return busy
	case o.GetKind() == kustomization && isBehindSource(v, o):
		return waiting // a cycle among the dependencies keeps a source from waking its users
	}
	return idle
}

func isBehindSource(v *view, o object) bool {
	namespace := cmp.Or(o.text("spec.sourceRef.namespace"), o.GetNamespace())
	source, found := v.get(newID(o.text("spec.sourceRef.kind"), namespace, o.text("spec.sourceRef.name")))
	return found && source.text("status.artifact.revision") != o.text("status.lastAttemptedRevision")
}
