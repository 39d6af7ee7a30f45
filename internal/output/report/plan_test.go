package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// builder makes a change by hand.
type builder struct {
	cluster string
	change  *repograph.Change
	all     []*repograph.Owner
}

func newBuilder(cluster string) *builder {
	return &builder{cluster: cluster, change: &repograph.Change{Base: &repograph.Graph{}, Head: &repograph.Graph{}}}
}

// owners returns a root at base and at head.
func (b *builder) owners(name string) (before, after *repograph.Owner) {
	root := func(revision repograph.Revision) *repograph.Owner {
		id := repograph.ID{Cluster: b.cluster, Kind: "Kustomization", Namespace: "ns", Name: name}
		return b.own(&repograph.Object{ID: id, Revision: revision, Manifest: &repograph.Manifest{}})
	}
	return root(repograph.Base), root(repograph.Head)
}

func (b *builder) own(object *repograph.Object) *repograph.Owner {
	object.Owns = &repograph.Owner{ID: object.ID, Object: object}
	b.all = append(b.all, object.Owns)
	return object.Owns
}

func (b *builder) object(owner *repograph.Owner, kind, name string, spec any) *repograph.Object {
	encoded, _ := json.Marshal(map[string]any{"spec": spec})
	object := &repograph.Object{
		ID:       repograph.ID{Cluster: b.cluster, Kind: kind, Namespace: "ns", Name: name},
		Manifest: &repograph.Manifest{JSON: encoded}, Owner: owner, Revision: owner.Object.Revision,
	}
	owner.Objects = append(owner.Objects, object)
	return object
}

func (b *builder) fate(object, next *repograph.Object, outcome repograph.Outcome, cause *repograph.Fate) *repograph.Fate {
	fate := &repograph.Fate{Object: object, Next: next, Outcome: outcome, Cause: cause}
	b.change.Fates = append(b.change.Fates, fate)
	return fate
}

func (b *builder) finish() *repograph.Change {
	for _, owner := range b.all {
		if owner.Object.Revision == repograph.Base {
			b.change.Base.Add(owner)
		} else {
			b.change.Head.Add(owner)
		}
	}
	return b.change
}

func sampleChange() *repograph.Change {
	b := newBuilder("clusters/home")
	before, after := b.owners("root")
	old, next := b.own(b.object(before, "Kustomization", "seed", nil)), b.own(b.object(after, "Kustomization", "db", nil))
	gone := b.fate(old.Object, nil, repograph.Deleted, nil)
	release := b.own(b.object(old, "HelmRelease", "db", nil))
	raced := b.fate(release.Object, b.object(next, "HelmRelease", "db", nil), repograph.Raced, gone)
	b.fate(b.object(release, "PersistentVolumeClaim", "data", nil), nil, repograph.Deleted, raced)
	b.fate(b.object(old, "PersistentVolumeClaim", "cache", nil), nil, repograph.Orphaned, nil)
	b.fate(b.object(old, "ConfigMap", "guarded", 1), b.object(next, "ConfigMap", "guarded", 2), repograph.Kept, nil)
	b.object(next, "Service", "db", nil)

	broken, stillBroken := b.owners("broken")
	stillBroken.Failure = &repograph.Failure{Message: "a.yaml is missing"}
	b.fate(b.object(broken, "PersistentVolumeClaim", "hidden", nil), nil, repograph.Unknown, nil)
	unfetched, fetched := b.owners("chart")
	unfetched.Gaps = []repograph.Gap{{Reason: "not downloaded"}}
	b.object(fetched, "Service", "seen-at-last", nil)

	for _, b.cluster = range []string{"clusters/lab", "clusters/test"} {
		before, after = b.owners("root")
		b.object(before, "Deployment", "web", map[string]any{"containers": []map[string]string{{"name": "web", "image": "web:1"}}, "paused": true})
		b.object(after, "Deployment", "web", map[string]any{"containers": []map[string]string{{"name": "log"}, {"name": "web", "image": "web:2"}}})
		b.object(before, "Secret", "key", nil).Manifest.SecretDigest = "1"
		b.object(after, "Secret", "key", nil).Manifest.SecretDigest = "2"
		b.object(before, "Service", "same", nil)
		b.object(after, "Service", "same", nil)
	}
	return b.finish()
}

func TestPlanFormats(t *testing.T) {
	for _, format := range []Format{Text, Markdown, JSON} {
		for name, change := range map[string]*repograph.Change{"plan.": sampleChange(), "emptyplan.": newBuilder("").finish()} {
			var out strings.Builder
			if err := (PlanOptions{}).NewPlan(change).Write(&out, format, Options{}); err != nil {
				t.Fatal(err)
			}
			golden(t, name+string(format), out.String())
		}
	}
}

func TestObjectsThatDeleteEachOtherAreBothShown(t *testing.T) {
	b := newBuilder("home")
	before, _ := b.owners("root")
	namespace := b.object(before, "Namespace", "a", nil)
	replaced := &repograph.Fate{Object: namespace, Outcome: repograph.Deleted}
	b.fate(namespace, nil, repograph.Deleted, b.fate(b.object(before, "Application", "b", nil), nil, repograph.Deleted, replaced))
	if text := (PlanOptions{}).NewPlan(b.finish()).text(false); strings.Count(text, "- delete") != 2 {
		t.Errorf("got\n%s", text)
	}
}
