package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
)

// cluster is a client for the lab's API server.
type cluster struct {
	config    *rest.Config
	client    dynamic.Interface
	discovery discovery.DiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper

	// watched holds each schema.GroupKind that is watched, and views each trial's *view by its suffix.
	watched, views sync.Map
}

// connect fails unless the server is ready.
func connect(ctx context.Context, kubeconfig string) (*cluster, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	if err := discoverer.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discoverer))
	return &cluster{config: config, client: client, discovery: discoverer, mapper: mapper}, err
}

// mapping returns the resource of a kind. It asks the server again before it fails, since a CRD may have come.
func (c *cluster) mapping(kind schema.GroupKind) (*meta.RESTMapping, error) {
	if mapping, err := c.mapper.RESTMapping(kind); err == nil {
		return mapping, nil
	}
	c.mapper.Reset()
	return c.mapper.RESTMapping(kind)
}

func (c *cluster) resourceOf(o object) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapping(o.GroupVersionKind().GroupKind())
	if err != nil {
		return nil, err
	}
	resource := o.GroupVersionKind().GroupVersion().WithResource(mapping.Resource.Resource)
	return c.client.Resource(resource).Namespace(o.GetNamespace()), nil
}

// apply creates or updates objects. After a CRD, it waits until the kind is served.
func (c *cluster) apply(ctx context.Context, manager string, objects ...object) error {
	for _, o := range objects {
		resource, err := c.resourceOf(o)
		if err != nil {
			return err
		}
		live, err := resource.Apply(ctx, o.GetName(), o.Unstructured, metav1.ApplyOptions{FieldManager: manager, Force: true})
		if err != nil {
			return fmt.Errorf("applying %s: %w", o.id(), err)
		}
		c.see(object{live}, false)
		if o.GetKind() != crdKind {
			continue
		}
		kind := schema.GroupKind{Group: o.text("spec.group"), Kind: o.text("spec.names.kind")}
		if err := retry(ctx, func() error { return c.watch(ctx, kind) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) applyText(ctx context.Context, text string) error {
	objects, err := parseObjects(text)
	if err != nil {
		return err
	}
	return c.apply(ctx, "lab", objects...)
}

// patch merges fields into an object.
// It is no error if the object has gone, or is not at the resourceVersion that the patch names.
func (c *cluster) patch(ctx context.Context, o object, patch fields, subresource ...string) error {
	resource, err := c.resourceOf(o)
	if err != nil {
		return err
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: "lab"}
	live, err := resource.Patch(ctx, o.GetName(), types.MergePatchType, body, options, subresource...)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("patching %s: %w", o.id(), err)
	}
	c.see(object{live}, false) // so that whoever waits next does not depend on the watch having caught up
	return nil
}

// annotate sets an annotation, or removes it if the value is nil.
func (c *cluster) annotate(ctx context.Context, o object, key string, value any) error {
	return c.patch(ctx, o, fields{"metadata": fields{"annotations": fields{key: value}}})
}

// remove deletes an object without running its finalizers.
func (c *cluster) remove(ctx context.Context, o object) error {
	resource, err := c.resourceOf(o)
	if err != nil {
		return err
	}
	if err := c.patch(ctx, o, fields{"metadata": fields{"finalizers": nil}}); err != nil {
		return err
	}
	if err := resource.Delete(ctx, o.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

const crdKind = "CustomResourceDefinition"

// openCRD returns a CRD that accepts any fields, or any below some top ones. Only with those does the server
// publish the shape of the metadata, without which Argo CD's server-side apply sees no finalizer leave.
func openCRD(kind schema.GroupVersionKind, namespaced, hasStatus bool, top ...string) object {
	open := fields{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	shape := open
	if len(top) > 0 {
		properties := fields{}
		for _, name := range top {
			properties[name] = open
		}
		shape = fields{"type": "object", "properties": properties}
	}
	version := fields{"name": kind.Version, "served": true, "storage": true, "schema": fields{"openAPIV3Schema": shape}}
	if hasStatus {
		version["subresources"] = fields{"status": fields{}}
	}
	scope := "Cluster"
	if namespaced {
		scope = "Namespaced"
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return object{&unstructured.Unstructured{Object: fields{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": crdKind,
		"metadata": fields{"name": plural.Resource + "." + kind.Group},
		"spec": fields{
			"group": kind.Group, "scope": scope, "versions": []any{version},
			"names": fields{"kind": kind.Kind, "plural": plural.Resource, "singular": strings.ToLower(kind.Kind)},
		},
	}}}
}
