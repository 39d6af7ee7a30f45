package load_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/flux"
	"github.com/gitopsvet/gitopsvet/internal/input/git"
	"github.com/gitopsvet/gitopsvet/internal/input/git/gittest"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	repoURL   = "https://git.example.com/acme/cluster.git"
	fluxRoot  = "clusters/home/all.yaml"
	fluxGuard = "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
	autoPrune = "syncPolicy: {automated: {prune: true}}"
	autoKeep  = "syncPolicy: {automated: {}}"
	cascading = "finalizers: [resources-finalizer.argocd.argoproj.io]"
)

var (
	dataClaim = object("PersistentVolumeClaim", "data", "")
	settings  = object("ConfigMap", "settings", "")
)

// with adds to the metadata of the first object in a text.
func with(metadata, text string) string {
	return strings.Replace(text, "metadata: {", "metadata: {"+metadata+", ", 1)
}

func application(name, dir, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd}, spec: "+
		"{project: default, destination: {name: in-cluster, namespace: db}, source: {repoURL: %q, path: %s}, %s}}\n", name, repoURL, dir, spec)
}

func release(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: db}, spec: "+
		"{interval: 1h, chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}, %s}}\n", name, spec)
}

func chartVersion(version string) string {
	return "{apiVersion: v2, name: db, version: " + version + "}"
}

// withChart adds a chart whose claim a value can turn off.
func withChart(more files) files {
	all := files{
		"chart/Chart.yaml": chartVersion("1.0.0"), "chart/values.yaml": "claim: true", "chart/templates/settings.yaml": settings,
		"chart/templates/data.yaml": "{{ if .Values.claim }}\n" + dataClaim + "{{ end }}",
	}
	maps.Copy(all, more)
	return all
}

// replay commits each step on top of the one before, and loads the last as a change. An empty text deletes a file.
func replay(t *testing.T, depth string, steps ...files) *repograph.Change {
	t.Helper()
	repo, current := gittest.New(t), files{}
	var base *tree.Tree
	for i, step := range steps {
		base = tree.FromMap(current)
		current = maps.Clone(current)
		maps.Copy(current, step)
		maps.DeleteFunc(current, func(_, text string) bool { return text == "" })
		if i < len(steps)-1 {
			repo.Git("rm", "-rq", "--ignore-unmatch", ".")
			repo.Commit(fmt.Sprint("step ", i+1), current)
		}
	}
	if depth != "" {
		repo = repo.Clone("--depth", depth)
	}
	history, err := git.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer history.Close()
	loader := &load.Loader{
		Settings: walk.Settings{Controllers: controller.All{flux.New(), argocd.New()}}, Git: history, BaseCommit: repo.Git("rev-parse", "HEAD"),
		Repo: &controller.Repo{URLs: []string{repoURL}, Excluded: func(string) bool { return false }, Cache: &memo.Cache{}},
	}
	return loader.Compare(t.Context(), base, tree.FromMap(current))
}

// summary lists what is lost, what that rests on, and which owners are left behind.
func summary(change *repograph.Change) string {
	var lines []string
	for _, fate := range change.Fates {
		word := map[repograph.Outcome]string{repograph.Raced: "raced", repograph.Recreated: "recreated", repograph.Deleted: "deleted"}[fate.Outcome]
		if fate.RestsOn.Message != "" {
			word += " if " + fate.RestsOn.Message
		}
		if fate.Outcome.Lost() {
			lines = append(lines, fate.Object.ID.Name+" "+word)
		}
	}
	for _, owner := range change.Head.Owners {
		if owner.Leftover != nil {
			lines = append(lines, owner.ID.Name+map[bool]string{true: " stays", false: " stays and fails"}[owner.Failure == nil])
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

type story struct {
	name, want string
	steps      []files
}

func runStories(t *testing.T, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if diff := cmp.Diff(s.want, summary(replay(t, "", s.steps...))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWhatLeavesGitGoesOnActing(t *testing.T) {
	other := owner("other", "other", "")
	nested := files{
		fluxRoot: other + with(fluxGuard, owner("apps", "apps", "")), "other/a.yaml": object("ConfigMap", "a", ""),
		"apps/db.yaml": owner("db", "db", ""), "apps/README.md": "x", "db/data.yaml": dataClaim, "db/settings.yaml": settings,
	}
	argo := func(rootPolicy, app string) files {
		return files{
			"root.yaml": application("root", "apps", rootPolicy), "apps/a.yaml": object("ConfigMap", "a", ""),
			"apps/db.yaml": app, "db/data.yaml": dataClaim, "db/settings.yaml": settings,
		}
	}
	runStories(t, []story{
		{"a parent goes on applying its child", "apps stays", []files{nested, {fluxRoot: other}}},
		{"and that child prunes", "apps stays; data deleted", []files{nested, {fluxRoot: other, "db/data.yaml": ""}}},
		{"a parent prunes its child", "apps stays; data deleted; db deleted; settings deleted", []files{nested, {fluxRoot: other, "apps/db.yaml": ""}}},
		{"the child of a parent that fails still prunes", "apps stays and fails; data deleted; db stays",
			[]files{nested, {fluxRoot: other, "apps/db.yaml": "", "apps/README.md": "", "db/data.yaml": ""}}},
		{"a suspended one does nothing", "", []files{
			{fluxRoot: other + with(fluxGuard, owner("db", "db", "suspend: true")), "other/a.yaml": settings, "db/data.yaml": dataClaim},
			{fluxRoot: other, "db/data.yaml": ""},
		}},
		{"a release follows its chart", "data deleted; db stays", []files{
			withChart(files{fluxRoot: other + with(fluxGuard, release("db", "")), "other/README.md": "x"}),
			{fluxRoot: other, "chart/Chart.yaml": chartVersion("2.0.0"), "chart/values.yaml": "claim: false"},
		}},
		{"but not without a new version", "data deleted if HelmRelease db/db gets a new version of its chart; db stays", []files{
			withChart(files{fluxRoot: other + with(fluxGuard, release("db", "")), "other/README.md": "x"}),
			{fluxRoot: other, "chart/values.yaml": "claim: false"},
		}},
		{"values that are left behind still count", "", []files{
			withChart(files{
				"chart/values.yaml": "claim: false", "other/values.yaml": with(fluxGuard, object("ConfigMap", "values", "data: {values.yaml: 'claim: true'}")),
				"other/README.md": "x", fluxRoot: other + release("db", "valuesFrom: [{kind: ConfigMap, name: values, optional: true}]"),
			}),
			{"other/values.yaml": ""},
		}},
		{"an Application loses its path", "db stays and fails",
			[]files{argo(autoKeep, application("db", "db", autoPrune)), {"apps/db.yaml": "", "db/data.yaml": "", "db/settings.yaml": ""}}},
		{"an Application that is pruned does not stay", "db deleted",
			[]files{argo(autoPrune, application("db", "db", autoPrune)), {"apps/db.yaml": "", "db/data.yaml": "", "db/settings.yaml": ""}}},
	})
}

func TestWhatIsLiveComesFromHistory(t *testing.T) {
	running, suspended := files{fluxRoot: owner("db", "db", "")}, files{fluxRoot: owner("db", "db", "suspend: true")}
	start := files{fluxRoot: running[fluxRoot], "db/data.yaml": dataClaim, "db/settings.yaml": settings}
	drop, guard := files{"db/data.yaml": ""}, files{"db/data.yaml": with(fluxGuard, dataClaim)}
	chart := withChart(files{fluxRoot: owner("db", "db", ""), "db/release.yaml": release("store", "")})
	turnOff := files{"db/release.yaml": release("store", "values: {claim: false}")}
	argo := files{
		"root.yaml": application("root", "apps", autoPrune), "apps/a.yaml": object("ConfigMap", "a", ""),
		"apps/db.yaml": with(cascading, application("db", "db", autoKeep)), "db/all.yaml": dataClaim + settings,
	}
	runStories(t, []story{
		{"a removal waits for the resume", "", []files{start, suspended, drop}},
		{"the resume prunes it", "data deleted", []files{start, suspended, drop, running}},
		{"also after an earlier suspension", "data deleted", []files{start, suspended, running, suspended, drop, running}},
		{"not what an earlier resume has pruned", "", []files{start, suspended, drop, running, suspended, running}},
		{"what came and went during the suspension was never there", "",
			[]files{start, suspended, {"db/new.yaml": object("Secret", "new", "")}, {"db/new.yaml": ""}, running}},
		{"a guard from before the suspension is live", "", []files{start, guard, suspended, drop, running}},
		{"one from during it is not", "data deleted", []files{start, suspended, guard, drop, running}},
		{"a release below does not get its new values", "data deleted if Kustomization flux-system/db is resumed", []files{chart, suspended, turnOff}},
		{"until the resume", "data deleted", []files{chart, suspended, turnOff, running}},
		{"but it does get a new chart", "data deleted",
			[]files{chart, suspended, {"chart/Chart.yaml": chartVersion("2.0.0"), "chart/values.yaml": "claim: false"}}},
		{"a new release name counts from the resume", "data recreated; settings recreated", []files{
			chart, {"db/release.yaml": release("store", "suspend: true")},
			{"db/release.yaml": release("store", "suspend: true, releaseName: x")}, {"db/release.yaml": release("store", "releaseName: x")},
		}},
		{"a new version delivers an earlier edit", "data deleted",
			[]files{chart, {"chart/templates/data.yaml": ""}, {"chart/Chart.yaml": chartVersion("1.0.1")}}},
		{"and only once", "", []files{
			chart, {"chart/templates/data.yaml": ""}, {"chart/Chart.yaml": chartVersion("1.0.1")}, {"chart/Chart.yaml": chartVersion("1.0.2")},
		}},
		{"turning prune on deletes what an edit took out of a file", "data deleted",
			[]files{argo, {"db/all.yaml": settings}, {"apps/db.yaml": application("db", "db", autoPrune)}}},
		{"a cascade takes it too", "data deleted if PersistentVolumeClaim db/data is still in the cluster; db deleted; settings deleted",
			[]files{argo, {"db/all.yaml": settings}, {"apps/db.yaml": ""}}},
	})
}

func TestAResumeInAShallowCloneIsAGap(t *testing.T) {
	steps := []files{
		{fluxRoot: owner("db", "db", ""), "db/data.yaml": dataClaim, "db/settings.yaml": settings},
		{fluxRoot: owner("db", "db", "suspend: true")}, {"db/data.yaml": ""}, {fluxRoot: owner("db", "db", "")},
	}
	for depth, want := range map[string]int{"1": 1, "3": 0} {
		db := replay(t, depth, steps...).Base.Owner(repograph.Kustomization.Named("clusters/home", "flux-system", "db"))
		if len(db.Gaps) != want {
			t.Errorf("at depth %s, the gaps are %v", depth, db.Gaps)
		}
	}
}
