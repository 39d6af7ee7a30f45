package mention

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

type contents = map[string]string

// addOwner declares an owner below a parent, which is nil for a root.
func addOwner(parent *repograph.Owner, kind repograph.GroupKind, namespace, name string) *repograph.Owner {
	owner := &repograph.Owner{ID: kind.Named("prod", namespace, name), Engine: repograph.Flux}
	if kind == application {
		owner.Engine = repograph.ArgoCD
	}
	owner.Object = addObject(parent, owner.ID)
	owner.Object.Owns = owner
	return owner
}

func addObject(owner *repograph.Owner, id repograph.ID) *repograph.Object {
	object := &repograph.Object{ID: id, Owner: owner, Manifest: &repograph.Manifest{JSON: fmt.Appendf(nil, `{"spec":%q}`, id)}}
	if owner != nil {
		owner.Objects = append(owner.Objects, object)
	}
	return object
}

func graphOf(root *repograph.Owner) *repograph.Graph {
	graph := &repograph.Graph{}
	for queue := []*repograph.Owner{root}; len(queue) > 0; queue = queue[1:] {
		graph.Add(queue[0])
		for _, object := range queue[0].Objects {
			if object.Owns != nil {
				queue = append(queue, object.Owns)
			}
		}
	}
	return graph
}

// roots returns a cluster before and after a change that removes the Kustomization old-db, the HelmRelease
// db/chart and the Application app, and renames the Kustomization cache to valkey.
func roots() (base, head *repograph.Owner) {
	base, head = addOwner(nil, kustomization, "flux-system", "flux-system"), addOwner(nil, kustomization, "flux-system", "flux-system")
	settings := repograph.ConfigMap.Named("prod", "default", "settings")
	addObject(addOwner(base, kustomization, "flux-system", "cache"), settings)
	addObject(addOwner(head, kustomization, "flux-system", "valkey"), settings)
	addOwner(base, kustomization, "flux-system", "shop")
	addOwner(head, kustomization, "flux-system", "shop")
	addOwner(base, kustomization, "flux-system", "old-db")
	addOwner(base, repograph.HelmRelease, "db", "chart")
	addOwner(base, application, "argocd", "app")
	return base, head
}

// The same change deletes some files and moves others.
var (
	baseFiles = contents{
		"gone/a.yaml": "a", "k8s/apps/db/values.yaml": "values", "k8s/apps/web/a.yaml": "web", "docs/old guide.md": "guide",
		"old/dir/one.yaml": "one", "old/dir/two.yaml": "two", "docs/setup.md": "setup",
	}
	headFiles = contents{
		"k8s/apps/web/a.yaml": "web", "new/dir/one.yaml": "one", "new/dir/two.yaml": "two", "docs/guides/setup.md": "setup",
	}
)

func inputOf(base, head contents) Input {
	baseRoot, headRoot := roots()
	change := &repograph.Change{Base: graphOf(baseRoot), Head: graphOf(headRoot)}
	for _, name := range slices.Sorted(maps.Keys(with(base, head))) {
		before, inBase := base[name]
		if after, inHead := head[name]; before != after || inBase != inHead {
			change.Files = append(change.Files, repograph.FileChange{Path: name, Added: !inBase, Deleted: !inHead})
		}
	}
	return Input{Change: change, Base: tree.FromMap(base), Head: tree.FromMap(head)}
}

func with(files, more contents) contents {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

// unchanged returns the change with some more files that it leaves alone.
func unchanged(files contents) Input { return inputOf(with(baseFiles, files), with(headFiles, files)) }

// describe words each mention as "LINE SUBJECT", with ! if it breaks, and =REPLACEMENT.
func describe(mentions []repograph.Mention) []string {
	var lines []string
	for _, m := range mentions {
		line := fmt.Sprint(m.At.Line, " ", m.Path)
		if len(m.Objects) > 0 {
			line += m.Objects[0].Name
		}
		if m.Breaks {
			line += "!"
		}
		if m.Replacement != "" {
			line += " =" + m.Replacement
		}
		lines = append(lines, line)
	}
	return lines
}

type example struct {
	name, file, content string
	want                string
	others              contents
}

// check runs each example as written, and as Windows saves it.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			for _, content := range []string{e.content, "\uFEFF" + strings.ReplaceAll(e.content, "\n", "\r\n")} {
				files := with(contents{e.file: content}, e.others)
				mentions := Find(unchanged(files))
				if diff := cmp.Diff(e.want, strings.Join(describe(mentions), ", ")); diff != "" {
					t.Fatalf("%q (-want +got):\n%s", content, diff)
				}
				checkPlaces(t, files, mentions)
			}
		})
	}
}

func checkPlaces(t *testing.T, files contents, mentions []repograph.Mention) {
	t.Helper()
	for _, m := range mentions {
		line := strings.Split(normalize([]byte(files[m.At.Path])), "\n")[m.At.Line-1]
		if rest := string([]rune(line)[m.At.Column-1:]); m.Replacement != "" && !strings.HasPrefix(rest, m.At.Text) {
			t.Errorf("%+v is not where the line has it: %q", m.At, line)
		}
	}
}

func expect(t *testing.T, in Input, want string) {
	t.Helper()
	if got := strings.Join(describe(Find(in)), ", "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGapsHideNames(t *testing.T) {
	for name, c := range map[string]struct {
		alter func(head *repograph.Owner)
		want  string
	}{
		"no gap":           {func(*repograph.Owner) {}, "1 old-db!"},
		"its parent fails": {func(head *repograph.Owner) { head.Failure = &repograph.Failure{} }, ""},
		"a new owner has a gap": {func(head *repograph.Owner) {
			addOwner(head, kustomization, "flux-system", "tenant").Gaps = []repograph.Gap{{Reason: "another repository"}}
		}, ""},
		"an unrelated owner fails": {func(head *repograph.Owner) {
			addOwner(head, kustomization, "flux-system", "web").Failure = &repograph.Failure{}
		}, "1 old-db!"},
		"a new chart is remote": {func(head *repograph.Owner) {
			addOwner(head, repograph.HelmRelease, "web", "web").Gaps = []repograph.Gap{{Reason: "not downloaded"}}
		}, "1 old-db!"},
		"a variable can give the name": {func(head *repograph.Owner) { addOwner(head, kustomization, "flux-system", unknown.New("AGE")+"-db") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := unchanged(contents{"a.sh": "flux reconcile ks old-db"})
			_, head := roots()
			c.alter(head)
			in.Change.Head = graphOf(head)
			expect(t, in, c.want)
		})
	}
}

func TestOwnerMovesIntoAFailingBuild(t *testing.T) {
	in := unchanged(contents{
		"a.sh":        "flux reconcile ks old-db",
		"web/db.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: old-db}",
	})
	expect(t, in, "1 old-db!")
	_, head := roots()
	addOwner(head, kustomization, "flux-system", "web").Failure = &repograph.Failure{}
	in.Change.Head = graphOf(head)
	expect(t, in, "")
}

func TestInstanceLabelThatHelmStillSets(t *testing.T) {
	in := unchanged(contents{"a.sh": "kubectl get pods -l app.kubernetes.io/instance=app"})
	expect(t, in, "1 app!")
	_, head := roots()
	addOwner(head, repograph.HelmRelease, "web", "app")
	in.Change.Head = graphOf(head)
	expect(t, in, "")
}

func TestLinesThatTheChangeWritesOnPurpose(t *testing.T) {
	files := contents{
		"a.sh":      "flux delete ks old-db\nif kubectl get ks old-db; then exit 1; fi\nflux resume ks old-db",
		"README.md": "\n\n\nMoved here from gone/a.yaml.",
	}
	expect(t, inputOf(baseFiles, with(headFiles, files)), "3 old-db!")
	expect(t, unchanged(files), "4 gone/a.yaml, 1 old-db!, 2 old-db, 3 old-db!")
}

func TestExcludedFiles(t *testing.T) {
	in := unchanged(contents{"archive/a.sh": "cat gone/a.yaml", "b.sh": "\ncat gone/a.yaml"})
	in.Excluded = func(name string) bool { return strings.HasPrefix(name, "archive/") }
	expect(t, in, "2 gone/a.yaml!")
}

func TestCacheFollowsIncludedFiles(t *testing.T) {
	cache := &Cache{}
	for _, c := range [][2]string{{"flux reconcile ks $1", "2 old-db!"}, {"echo $1", ""}} {
		in := unchanged(contents{"a.sh": ". ./lib.sh\nawait old-db", "lib.sh": "await() { " + c[0] + "; }"})
		in.Cache = cache
		expect(t, in, c[1])
	}
}

func TestNothingIsReadWhenNothingIsLost(t *testing.T) {
	in := inputOf(contents{"a.sh": "cat gone/a.yaml"}, contents{"a.sh": "cat gone/a.yaml"})
	in.Change.Base = in.Change.Head
	in.Head = tree.New(slices.Clone(in.Head.Files()), func(file tree.File) ([]byte, error) {
		t.Errorf("read %s", file.Path)
		return nil, nil
	})
	expect(t, in, "")
}

func TestRenamesThatAreNotCertain(t *testing.T) {
	const shared = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n"
	for name, added := range map[string]contents{
		"only boilerplate is shared": {"b/c.yaml": shared + "  name: something-else\n"},
		"there are two copies":       {"b/c.yaml": shared + "  name: a\n", "d/c.yaml": shared + "  name: a\n"},
	} {
		script := contents{"a.sh": "cat a/c.yaml"}
		mentions := Find(inputOf(with(script, contents{"a/c.yaml": shared + "  name: a\n"}), with(script, added)))
		if len(mentions) != 1 || mentions[0].Successor != "b/c.yaml" || mentions[0].Replacement != "" {
			t.Errorf("%s: got %+v, want a hint and no edit", name, mentions)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	files := contents{}
	for i := range 1000 {
		files[fmt.Sprintf("apps/%d/release.yaml", i)] = "# See docs/guides/setup.md\n" + strings.Repeat("key: value\n", 100)
	}
	in := unchanged(files)
	for name, cache := range map[string]*Cache{"cold": nil, "warm": {}} {
		b.Run(name, func(b *testing.B) {
			for in.Cache = cache; b.Loop(); {
				Find(in)
			}
		})
	}
}
