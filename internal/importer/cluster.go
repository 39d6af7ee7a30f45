package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// clusterReader fills a snapshot from an API server. It only gets and lists.
type clusterReader struct {
	*Snapshot
	connection *Connection
	client     dynamic.Interface
	// resources has the preferred version of each kind that the server has.
	resources map[repograph.GroupKind]schema.GroupVersionResource
}

// Read takes a snapshot of the cluster. What the account may not list is noted. Any other failure is an error,
// since a snapshot with a hole would pass for a whole one.
func (c *Connection) Read(ctx context.Context) (*Snapshot, error) {
	r := &clusterReader{Snapshot: NewSnapshot(), connection: c, resources: map[repograph.GroupKind]schema.GroupVersionResource{}}
	err := r.read(ctx)
	switch {
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("the cluster of the context %q refuses its credentials: log in again", c.Context)
	case err != nil:
		return nil, fmt.Errorf("can't read the cluster of the context %q: %w", c.Context, err)
	}
	return r.Snapshot, nil
}

func (r *clusterReader) read(ctx context.Context) (err error) {
	if r.client, err = dynamic.NewForConfig(r.connection.config); err != nil {
		return err
	}
	if err := r.discover(); err != nil {
		return err
	}
	for _, kind := range kinds {
		if _, isServed := r.resources[kind]; !isServed {
			continue
		}
		if err := r.listEverywhere(ctx, kind); err != nil {
			return fmt.Errorf("listing %s: %w", r.resources[kind].GroupResource(), err)
		}
	}
	return nil
}

func (r *clusterReader) discover() error {
	client, err := discovery.NewDiscoveryClientForConfig(r.connection.config)
	if err != nil {
		return err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return err
	}
	r.kubernetes, r.discovered = version.GitVersion, map[string]imports.API{}
	groups, lists, err := client.ServerGroupsAndResources()
	if failure, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for api := range failure.Groups {
			if slices.ContainsFunc(kinds, func(kind repograph.GroupKind) bool { return kind.Group == api.Group }) {
				return err
			}
			r.discovered[api.String()] = imports.API{} // an extension that is down, as a metrics server often is
		}
	} else if err != nil {
		return err
	}
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	for _, list := range lists {
		r.addResources(list, preferred[list.GroupVersion])
	}
	if len(r.resources) == 0 {
		return errors.New("it serves no Kubernetes API")
	}
	return nil
}

func (r *clusterReader) addResources(list *metav1.APIResourceList, isPreferred bool) {
	version, _ := schema.ParseGroupVersion(list.GroupVersion) // the client has parsed it
	var api imports.API
	for _, resource := range list.APIResources {
		if strings.Contains(resource.Name, "/") {
			continue // a subresource
		}
		api = withKind(api, resource.Kind, resource.Namespaced)
		kind := repograph.GroupKind{Group: version.Group, Kind: resource.Kind}
		if _, isKnown := r.resources[kind]; !isKnown || isPreferred {
			r.resources[kind] = version.WithResource(resource.Name)
		}
	}
	r.discovered[list.GroupVersion] = api
}

// listEverywhere lists a kind in all namespaces. If that is forbidden, it tries those in which a controller has its settings.
func (r *clusterReader) listEverywhere(ctx context.Context, kind repograph.GroupKind) error {
	if err := r.list(ctx, kind, metav1.NamespaceAll); !apierrors.IsForbidden(err) {
		return err
	}
	r.forbidden = append(r.forbidden, kind)
	if !isNamespaced(kind) {
		return nil
	}
	for _, namespace := range r.controllerNamespaces() {
		if err := r.list(ctx, kind, namespace); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

func (r *clusterReader) controllerNamespaces() []string {
	namespaces := []string{"argocd", "flux-system", r.connection.namespace}
	for _, m := range r.ofKind(repograph.Application, repograph.ApplicationSet, repograph.Kustomization) {
		namespaces = append(namespaces, m.Namespace)
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(name string) bool { return name == "" })
}

func (r *clusterReader) list(ctx context.Context, kind repograph.GroupKind, namespace string) error {
	var options metav1.ListOptions
	if kind == repograph.Secret {
		options.FieldSelector = "type!=" + helmReleaseType
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return r.client.Resource(r.resources[kind]).Namespace(namespace).List(ctx, options)
	})
	pages.PageSize = 100 // a CRD can take a megabyte
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		m, err := manifest.New(item.(*unstructured.Unstructured).Object)
		if err == nil {
			r.add(m)
		}
		return err
	})
}

// isNamespaced reports whether a kind is one that an import reads, and lives in a namespace.
func isNamespaced(kind repograph.GroupKind) bool {
	return slices.Contains(kinds, kind) && kind != repograph.Namespace && kind != repograph.CRD && kind != repograph.StorageClass
}
