package refs

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// collector gathers the uses of one object.
type collector struct {
	index  *Index
	object *repograph.Object
	// place is the cluster and namespace in which a plain name is looked up.
	place repograph.Destination
	// release is what {{ .Release.Name }} stands for, in the values of a chart.
	release string
	// locate is set where the fields are not those of the object.
	locate func(field) repograph.Ref
	uses   []Use
}

// Uses returns what an object names. It leaves out the names that git does not show in full.
func (x *Index) Uses(object *repograph.Object) []Use {
	uses, known := x.uses[object]
	if !known {
		c := &collector{index: x, object: object}
		c.place = repograph.Destination{Cluster: object.ID.Cluster, Namespace: object.ID.Namespace}
		c.collect()
		uses = c.uses
		x.uses[object] = uses
	}
	return uses
}

func (c *collector) collect() {
	object := c.object
	if object.Handling.Apply == repograph.NeverApplied {
		return
	}
	c.add(repograph.Namespace, "", object.ID.Namespace, Use{At: object.Ref("metadata.namespace"), Form: Placement})
	switch user, listed := users[object.ID.GroupKind()]; {
	case listed:
		c.listedKind(user, c.index.document(object))
	case IsCustom(object.ID.GroupKind()) && object.Owns == nil:
		c.customKind(c.index.document(object))
	}
	if object.Owns != nil {
		c.owner(object.Owns)
	}
}

func (c *collector) listedKind(user user, document field) {
	if template := c.index.podTemplate(c.object); template.exists() {
		c.pod(template.at("spec"))
		if document.text("spec.replicas") == "0" || document.isTrue("spec.suspend") {
			c.weaken()
		}
	}
	c.follow(document, user.references)
	for _, path := range user.hosts {
		c.hostsBelow(document.at(path))
	}
	if kind := c.object.ID.GroupKind(); kind == ingress || kind == Gateway {
		c.issuerAnnotations()
	}
}

func (c *collector) pod(spec field) {
	c.follow(spec, podReferences)
	for _, container := range containersOf(spec) {
		c.follow(container, containerReferences)
		for _, path := range []repograph.Path{"env", "args", "command"} {
			c.hostsBelow(container.at(path))
		}
	}
}

// weaken is for a workload that starts no pod for now.
func (c *collector) weaken() {
	for i, use := range c.uses {
		if use.Form != Placement {
			c.uses[i].Need = max(use.Need, Expected)
		}
	}
}

func (c *collector) issuerAnnotations() {
	annotations := c.object.Manifest.Annotations
	if annotations["cert-manager.io/issuer-kind"] != "" || annotations["cert-manager.io/issuer-group"] != "" {
		return
	}
	for _, annotation := range issuerAnnotations {
		at := c.object.At(repograph.AnnotationPath(annotation.key))
		c.add(annotation.kind, "", annotations[annotation.key], Use{At: at})
	}
}

var issuerAnnotations = []struct {
	key  string
	kind repograph.GroupKind
}{{"cert-manager.io/issuer", issuer}, {"cert-manager.io/cluster-issuer", clusterIssuer}}

func (c *collector) follow(start field, references []reference) {
	for _, reference := range references {
		for _, found := range start.all(reference.path) {
			c.reference(found, reference, Use{})
		}
	}
}

// reference adds the uses that one field makes, each with the form of a prototype.
func (c *collector) reference(found field, r reference, use Use) {
	name := found
	if found.String() == "" {
		name = found.child(cmp.Or(r.name, "name"))
	}
	kind, fits := chooseKind(found, r.to)
	if !fits {
		return
	}
	use.At, use.Need = c.ref(name), max(use.Need, r.need)
	if found.isTrue("optional") {
		use.Need = Optional
	}
	var parts []field
	for _, path := range r.parts {
		parts = append(parts, found.all(path)...)
	}
	if len(parts) == 0 {
		parts = []field{{}}
	}
	for _, part := range parts {
		use.Part, use.PartAt = part.String(), c.ref(part)
		if unknown.Has(afterTemplating(use.Part)) {
			use.Part = ""
		}
		// The AWS load balancer controller takes this port name to mean that the backend is an annotation.
		if use.Part != "use-annotation" {
			c.add(kind, found.text("namespace"), name.String(), use)
		}
	}
}

func chooseKind(found field, choices kinds) (chosen repograph.GroupKind, fits bool) {
	name, group := found.text("kind"), cmp.Or(found.text("group"), found.text("apiGroup"))
	i := slices.IndexFunc(choices, func(kind repograph.GroupKind) bool {
		return (name == "" || name == kind.Kind) && (group == "" || group == "core" || group == kind.Group)
	})
	if i < 0 {
		return repograph.GroupKind{}, false
	}
	return choices[i], true
}

func (c *collector) ref(f field) repograph.Ref {
	if c.locate != nil {
		return c.locate(f)
	}
	return c.object.At(f.path).Narrow(f.String())
}

// add records a use of a name. An empty namespace is the object's own.
func (c *collector) add(kind repograph.GroupKind, namespace, name string, use Use) {
	namespaced, _ := c.index.graph.Namespaced(kind)
	use.By, use.Target = c.object, kind.Named(c.place.Cluster, "", c.withRelease(name))
	if namespaced {
		use.Target.Namespace = cmp.Or(c.withRelease(namespace), c.place.Namespace)
	}
	if objectName.MatchString(use.Target.Name) && (!namespaced || objectName.MatchString(use.Target.Namespace)) {
		c.uses = append(c.uses, use)
	}
}

// owner adds what an owner needs for its own work and, where its chart is not rendered, what its values name.
func (c *collector) owner(owner *repograph.Owner) {
	for _, reference := range owner.References {
		if reference.Target.Unresolved() {
			continue
		}
		use := Use{By: c.object, Target: reference.Target, At: c.object.Ref(reference.Field), Form: OwnerReference}
		if reference.Key != "" && !unknown.Has(afterTemplating(reference.Key)) {
			use.Part, use.PartAt = reference.Key, c.object.Ref(reference.KeyField)
		}
		c.uses = append(c.uses, use)
	}
	if owner.Engine == repograph.Flux && owner.ID.GroupKind() != repograph.ResourceSet {
		c.impersonation(owner)
	}
	if owner.Complete() {
		return
	}
	c.place = owner.Destination
	if owner.Destination.Namespace != owner.ID.Namespace || owner.Destination.Cluster != owner.ID.Cluster {
		document := c.index.document(c.object)
		for _, path := range []repograph.Path{"spec.targetNamespace", "spec.destination.namespace"} {
			if written := document.at(path); written.exists() {
				c.add(repograph.Namespace, "", owner.Destination.Namespace, Use{At: c.ref(written), Need: Expected})
			}
		}
	}
	c.values(owner)
}

// impersonation adds the account that a Flux owner acts as. That is in the cluster to which the owner applies.
// Whoever gives Flux access to another cluster often creates the account there too.
func (c *collector) impersonation(owner *repograph.Owner) {
	c.place.Cluster = owner.Destination.Cluster
	account := c.index.document(c.object).at("spec.serviceAccountName")
	c.add(ServiceAccount, "", account.String(), Use{At: c.ref(account), MayCreate: c.place.Cluster != owner.ID.Cluster})
}
