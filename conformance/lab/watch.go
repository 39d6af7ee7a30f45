package lab

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

// usualKinds are watched from the start. A scenario's other kinds are added when it begins.
var usualKinds = []schema.GroupKind{
	{Kind: "Namespace"}, {Kind: "PersistentVolumeClaim"}, {Kind: "ConfigMap"}, {Kind: "Secret"}, {Kind: "Service"},
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "batch", Kind: "Job"},
}

// watch follows all objects of some kinds until ctx ends. It returns once it has seen those that exist.
func (c *cluster) watch(ctx context.Context, kinds ...schema.GroupKind) error {
	for _, kind := range kinds {
		mapping, err := c.mapping(kind)
		if err != nil {
			return err
		}
		if _, already := c.watched.LoadOrStore(kind, true); already {
			continue
		}
		resource := c.client.Resource(mapping.Resource)
		arrived := func(item any) {
			o := object{item.(*unstructured.Unstructured)}
			c.see(o, false)
			go c.standIn(ctx, o)
		}
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ObjectType: &unstructured.Unstructured{},
			ListerWatcher: &cache.ListWatch{
				ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
					return resource.List(ctx, options)
				},
				WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
					return resource.Watch(ctx, options)
				},
			},
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc:    arrived,
				UpdateFunc: func(_, item any) { arrived(item) },
				DeleteFunc: func(item any) {
					if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
						item = missed.Obj
					}
					c.see(object{item.(*unstructured.Unstructured)}, true)
				},
			},
		})
		go informer.RunWithContext(ctx)
		if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// suffixPattern matches what a trial adds to its scenario's names.
var suffixPattern = regexp.MustCompile(`q\d{4}`)

// see passes the state of an object to the trial that it belongs to.
func (c *cluster) see(o object, deleted bool) {
	if o.text("type") == "helm.sh/release.v1" {
		return
	}
	if v, found := c.views.Load(suffixPattern.FindString(string(o.id()))); found {
		v.(*view).see(o, deleted)
	}
}

// view is the newest known state of one trial's objects.
type view struct {
	// changed gets a value after each change.
	changed chan struct{}

	mu      sync.Mutex
	objects map[outcome.ID]object
	// deleted holds the UIDs that are gone, so that a late answer does not bring one back.
	deleted map[string]bool
	// lost holds the objects that are gone and have not come again.
	lost map[outcome.ID]bool
}

func newView() *view {
	return &view{
		changed: make(chan struct{}, 1),
		objects: map[outcome.ID]object{}, deleted: map[string]bool{}, lost: map[outcome.ID]bool{},
	}
}

func (v *view) see(o object, deleted bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	known, isKnown := v.objects[o.id()]
	switch {
	case deleted:
		v.deleted[string(o.GetUID())] = true
		if isKnown && known.GetUID() == o.GetUID() {
			delete(v.objects, o.id())
			v.lost[o.id()] = true
		}
	case v.deleted[string(o.GetUID())], isKnown && known.version() >= o.version():
		return
	default:
		v.objects[o.id()] = o
		delete(v.lost, o.id())
	}
	select {
	case v.changed <- struct{}{}:
	default:
	}
}

func (v *view) get(id outcome.ID) (object, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	o, found := v.objects[id]
	return o, found
}

func (v *view) hasLost(id outcome.ID) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.lost[id]
}

// list returns the objects of some kinds, or with no kinds all objects, sorted.
func (v *view) list(kinds ...string) []object {
	v.mu.Lock()
	defer v.mu.Unlock()
	var list []object
	for id, o := range v.objects {
		if len(kinds) == 0 || slices.Contains(kinds, id.Kind()) {
			list = append(list, o)
		}
	}
	slices.SortFunc(list, func(a, b object) int { return cmp.Compare(a.id(), b.id()) })
	return list
}
