package lab

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

//go:embed manifests/argocd.yaml
var argoManifests string

const (
	application    = "Application"
	applicationSet = "ApplicationSet"
)

// refreshRequests holds the annotation that makes each kind of owner look at git. The controller removes it when it has.
var refreshRequests = map[string]struct{ key, value string }{
	application:    {"argocd.argoproj.io/refresh", "normal"},
	applicationSet: {"argocd.argoproj.io/application-set-refresh", "true"},
}

// argoCD drives the application controller, the repo-server and the ApplicationSet controller, which are all one program.
type argoCD struct{}

func (argoCD) programs() []string   { return []string{"argocd", "redis-server", "helm", "kustomize"} }
func (argoCD) ownerKinds() []string { return []string{applicationSet, application} }

// install uses CRDs that accept any field, since the program does not carry its own.
func (argoCD) install(ctx context.Context, c *cluster) error {
	for _, kind := range []string{application, applicationSet, "AppProject"} {
		crd := openCRD(schema.FromAPIVersionAndKind("argoproj.io/v1alpha1", kind), true, kind == applicationSet, "spec", "status", "operation")
		if err := c.apply(ctx, "lab", crd); err != nil {
			return err
		}
	}
	return c.applyText(ctx, argoManifests)
}

var semanticVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

func (argoCD) start(ctx context.Context, l *Lab) (string, error) {
	// The repo-server runs a script of this name for every commit. With no output, the commit counts as unsigned.
	script := l.path("bin/git-verify-wrapper.sh")
	if err := os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700); err != nil { //nolint:gosec // It must run.
		return "", err
	}
	// The server builds this document on the first request, which on a busy machine takes longer than Argo CD waits.
	if err := retry(ctx, func() error { _, err := l.cluster.discovery.OpenAPISchema(); return err }); err != nil {
		return "", err
	}
	api, err := serveLeanAPI(l.cluster.config)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, api.Close)
	config := fmt.Appendf(nil, kubeconfig, api.URL, "", "")
	if err := os.WriteFile(l.path("argocd.kubeconfig"), config, 0o600); err != nil {
		return "", err
	}
	serve := func(component, flags string) error {
		return l.serve(component, "argocd --loglevel warn "+flags,
			"ARGOCD_BINARY_NAME=argocd-"+component, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
			"KUBECONFIG="+l.path("argocd.kubeconfig"),
			"ARGOCD_ASK_PASS_SOCK="+l.path("askpass.sock"), "ARGOCD_PLUGINSOCKFILEPATH="+l.path("home"),
			"ARGOCD_TLS_DATA_PATH="+l.path("home"), "ARGOCD_SSH_DATA_PATH="+l.path("home"),
			// On a busy machine, the controller's cache can lose an event as it lists all objects again.
			"ARGOCD_CLUSTER_CACHE_WATCH_RESYNC_DURATION=24h", "ARGOCD_CLUSTER_CACHE_BATCH_EVENTS_PROCESSING=false",
			"ARGOCD_APPLICATIONSET_CONTROLLER_REQUEUE_AFTER=24h", "ARGOCD_EXEC_TIMEOUT=10m", "ARGOCD_GIT_REQUEST_TIMEOUT=10m")
	}
	redis, repo := newPort(), newPort()
	err = errors.Join(
		l.serve("redis", fmt.Sprintf("redis-server --bind 127.0.0.1 --port %d --appendonly no", redis)),
		serve("repo-server", fmt.Sprintf(`--address 127.0.0.1 --port %d --metrics-address 127.0.0.1 --metrics-port %d
			--redis %s --disable-tls`, repo, newPort(), loopback(redis))),
	)
	if err != nil {
		return "", err
	}
	if err := errors.Join(awaitPort(ctx, redis), awaitPort(ctx, repo)); err != nil {
		return "", err
	}
	// The lab decides who sees a commit when, so the controllers' own polling is all but off.
	common := "--namespace argocd --repo-server-plaintext --repo-server-timeout-seconds 600 "
	err = errors.Join(
		serve("application-controller", common+fmt.Sprintf(`--repo-server %s --redis %s --metrics-port %d --app-resync 86400
			--repo-error-grace-period-seconds 0 --enable-k8s-event none --status-processors 50 --operation-processors 50`,
			loopback(repo), loopback(redis), newPort())),
		serve("applicationset-controller", common+fmt.Sprintf(`--argocd-repo-server %s --metrics-addr 0 --probe-addr 0
			--webhook-addr %s --concurrent-reconciliations 20`, loopback(repo), loopback(newPort()))),
	)
	if err != nil {
		return "", err
	}
	version, err := l.command(ctx, "argocd", "version", "--client", "--short").Output()
	return "Argo CD " + string(semanticVersion.Find(version)), err
}

func (argoCD) bootstrap(ctx context.Context, t *Trial, root []object) error {
	for _, o := range root {
		if strings.HasPrefix(o.GetAPIVersion(), "argoproj.io/") {
			o.SetNamespace(cmp.Or(o.GetNamespace(), "argocd"))
		}
	}
	return t.lab.cluster.apply(ctx, "lab", root...)
}

func (a argoCD) announce(ctx context.Context, t *Trial, order outcome.Order) error {
	owners := t.view.list(a.ownerKinds()...)
	if order == outcome.Together {
		return t.run(ctx, owners...)
	}
	slices.SortStableFunc(owners, func(a, b object) int { return cmp.Compare(depth(t.view, a), depth(t.view, b)) })
	if order == outcome.Up {
		slices.Reverse(owners)
	}
	for _, owner := range owners {
		if err := t.run(ctx, owner); err != nil {
			return err
		}
	}
	return nil
}

// depth returns how many owners stand above an Application or an ApplicationSet.
func depth(v *view, o object) int {
	seen := map[outcome.ID]bool{}
	for found := true; found && !seen[o.id()]; { // an Application may apply itself
		seen[o.id()] = true
		parent, _, _ := strings.Cut(o.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":")
		o, found = v.get(cmp.Or(generatorOf(o), newID(application, o.GetNamespace(), parent)))
	}
	return len(seen) - 1
}

// generatorOf returns the ApplicationSet that owns an Application, or "".
func generatorOf(app object) outcome.ID {
	for _, reference := range app.GetOwnerReferences() {
		return newID(reference.Kind, app.GetNamespace(), reference.Name)
	}
	return ""
}

func (argoCD) wake(ctx context.Context, c *cluster, owner object) error {
	request := refreshRequests[owner.GetKind()]
	// A set that fails leaves the last request in place, and only a change wakes it.
	if refreshPending(owner) {
		if err := c.annotate(ctx, owner, request.key, nil); err != nil {
			return err
		}
	}
	return c.annotate(ctx, owner, request.key, request.value)
}

func refreshPending(owner object) bool {
	return owner.GetAnnotations()[refreshRequests[owner.GetKind()].key] != ""
}

// round refreshes every owner. Once that changes nothing, it lets the retries run out,
// and then syncs by hand what waits for that.
func (a argoCD) round(ctx context.Context, t *Trial) error {
	_, before := t.survey()
	if err := wakeProjects(ctx, t); err != nil {
		return err
	}
	if err := t.run(ctx, t.view.list(a.ownerKinds()...)...); err != nil {
		return err
	}
	if _, after := t.survey(); after.objects != before.objects {
		return nil
	}
	for _, app := range t.view.list(application) {
		patch := lastRetry(app)
		if patch == nil && !t.handled[string(app.GetUID())] && awaitsPerson(t, app) {
			t.handled[string(app.GetUID())] = true
			patch = manualSync(app)
		}
		if patch == nil {
			continue
		}
		if err := t.lab.cluster.patch(ctx, app, patch); err != nil {
			return err
		}
		if err := t.settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

// wakeProjects stands in for the polling by which Argo CD sees that a deleted project has lost its last Application.
func wakeProjects(ctx context.Context, t *Trial) error {
	for _, project := range t.view.list("AppProject") {
		if !project.terminating() || len(readProject(t.view, project).waitsFor) > 0 {
			continue
		}
		if err := t.lab.cluster.annotate(ctx, project, "lab/polled", "true"); err != nil {
			return err
		}
	}
	return nil
}

// lastRetry returns the patch that makes a failed sync's next retry its last, and due now. It returns nil if none is planned.
func lastRetry(app object) fields {
	if !awaitsRetry(app) {
		return nil
	}
	return fields{
		"metadata": fields{"resourceVersion": app.GetResourceVersion()},
		"status":   fields{"operationState": fields{"finishedAt": longAgo, "operation": fields{"retry": fields{"limit": 0}}}},
	}
}

// manualSync returns the patch that pressing "Sync" makes, with pruning left off. It retries as an automated sync does.
func manualSync(app object) fields {
	return fields{
		"operation": fields{
			"initiatedBy": fields{"username": "lab"}, "retry": fields{"limit": 5},
			"sync": fields{"syncOptions": app.get("spec.syncPolicy.syncOptions")},
		},
		"status": fields{"operationState": nil}, // or the controller would merge the last sync's settings into this one
	}
}

// awaitsPerson reports whether an Application is in git, and only a sync by hand would show what git now asks of it.
// That is so if its sync options are untried, or if it has something to apply and is not automated.
// The first step must be deployed whole, so there an automated one that has lost a race gets that sync too.
func awaitsPerson(t *Trial, app object) bool {
	if app.terminating() || app.has("operation") || isSkipped(app) {
		return false
	}
	isBehind := hasWorkToApply(app) && (!isAutomated(app) || t.isFirstStep())
	if !isBehind && !hasUntriedOptions(t, app) {
		return false
	}
	for _, parent := range t.view.list(application) {
		for _, resource := range parent.list("status.resources") {
			if resourceID(resource) == app.id() && resource.flag("requiresPruning") {
				return false
			}
		}
	}
	return true
}

// hasUntriedOptions reports whether an Application's sync options have changed since its last sync. Replace=true
// is also untried on one that this step made, whose first sync may have had nothing to replace.
func hasUntriedOptions(t *Trial, app object) bool {
	if !app.has("status.operationState") {
		return false
	}
	options, _ := app.get("spec.syncPolicy.syncOptions").([]any)
	if slices.Contains(options, "Replace=true") && t.hasMade(app) {
		return true
	}
	return !reflect.DeepEqual(app.get("spec.syncPolicy.syncOptions"), app.get("status.operationState.operation.sync.syncOptions"))
}
