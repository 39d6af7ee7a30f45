package repograph

import "sync/atomic"

type kindInCluster struct {
	cluster string
	kind    GroupKind
}

type objectName struct{ namespace, name string }

// kindIndex holds the objects of one kind in one cluster. Any number of goroutines may read it between two calls of add.
type kindIndex struct {
	objects []*Object
	// byName is made on the first lookup, since a walk asks for objects of only a few kinds.
	byName atomic.Pointer[map[objectName][]*Object]
}

func (x *kindIndex) add(object *Object) {
	x.objects = append(x.objects, object)
	if byName := x.byName.Load(); byName != nil {
		x.enter(*byName, len(x.objects)-1)
	}
}

func (x *kindIndex) named(name objectName) []*Object {
	if x.byName.Load() == nil {
		byName := make(map[objectName][]*Object, len(x.objects))
		for i := range x.objects {
			x.enter(byName, i)
		}
		x.byName.CompareAndSwap(nil, &byName)
	}
	return (*x.byName.Load())[name]
}

func (x *kindIndex) enter(byName map[objectName][]*Object, i int) {
	name := objectName{x.objects[i].ID.Namespace, x.objects[i].ID.Name}
	byName[name] = append(byName[name], x.objects[i])
}
