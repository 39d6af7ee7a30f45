package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// revision lists objects as "CLUSTER NAME" with an optional comment. Each is a Job in a file of its own.
type revision []string

func (r revision) load(name repograph.Revision) (*repograph.Graph, *tree.Tree) {
	return r.loadClusters(name, "dev", "prod")
}

func (r revision) loadClusters(name repograph.Revision, clusters ...string) (*repograph.Graph, *tree.Tree) {
	graph, files := &repograph.Graph{Revision: name}, map[string]string{"root.yaml": "kind: Root\n"}
	owners := map[string]*repograph.Owner{}
	for _, cluster := range clusters {
		id := repograph.ID{Cluster: cluster, Kind: "Root", Name: "root"}
		root := &repograph.Object{ID: id, Revision: name, Manifest: &repograph.Manifest{Origin: repograph.Origin{Path: "root.yaml"}}}
		owners[cluster] = &repograph.Owner{ID: id, Object: root}
	}
	for _, line := range r {
		words := append(strings.SplitN(line, " ", 3), "")
		owner, path := owners[words[0]], words[1]+".yaml"
		files[path], owner.Inputs = "kind: Job\nmetadata:\n  name: "+words[1]+" "+words[2]+"\n", append(owner.Inputs, path)
		owner.Objects = append(owner.Objects, &repograph.Object{
			ID: repograph.Job.Named(words[0], "db", words[1]), Owner: owner, Revision: name, Manifest: &repograph.Manifest{Name: words[1]},
		})
	}
	for _, cluster := range clusters {
		graph.Add(owners[cluster])
	}
	return graph, tree.FromMap(files)
}

func input(base, head revision, rules ...*lint.Analyzer) Input {
	in := Input{Change: &repograph.Change{}, Rules: rules}
	in.Change.Base, in.Base = base.load(repograph.Base)
	in.Change.Head, in.Head = head.load(repograph.Head)
	return in
}

// eachJob makes a state rule that reports every object, with its own touches.
func eachJob(name string, adjust func(*lint.Pass, *lint.Diagnostic)) *lint.Analyzer {
	return &lint.Analyzer{Name: name, Severity: lint.Warning, Run: func(pass *lint.Pass) {
		for object := range pass.Graph.Objects() {
			d := lint.Diagnostic{At: object.Ref(""), Subjects: []repograph.ID{object.ID}, Message: "bad"}
			if adjust != nil {
				adjust(pass, &d)
			}
			pass.Report(d)
		}
	}}
}

func run(t *testing.T, in Input) *Result {
	t.Helper()
	result, err := Run(in)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, in Input, want ...string) *Result {
	t.Helper()
	result := run(t, in)
	var got []string
	for _, f := range result.Findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Clusters, f.Subjects))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
	return result
}

func TestOnlyNewsIsReported(t *testing.T) {
	base, head := revision{"dev a", "dev b"}, revision{"dev a", "dev b", "prod b", "dev c", "prod c"}
	in := input(base, head, eachJob("r", nil))
	expect(t, in, "warning r [prod] [Job/db/b]", "warning r [dev prod] [Job/db/c]")
	in.All = true
	expect(t, in, "warning r [dev] [Job/db/a]", "warning r [dev prod] [Job/db/b]", "warning r [dev prod] [Job/db/c]")
}

func TestWorsening(t *testing.T) {
	atHead := func(edit func(*lint.Diagnostic)) Input {
		return input(revision{"dev a"}, revision{"dev a"}, eachJob("r", func(pass *lint.Pass, d *lint.Diagnostic) {
			if pass.Graph.Revision == repograph.Head {
				edit(d)
			}
		}))
	}
	expect(t, atHead(func(d *lint.Diagnostic) { d.Severity = lint.Error }), "error r [dev] [Job/db/a]")
	expect(t, atHead(func(d *lint.Diagnostic) { d.Severity = lint.Note }))
	expect(t, atHead(func(d *lint.Diagnostic) { d.Worsened = true }), "warning r [dev] [Job/db/a]")
	expect(t, atHead(func(d *lint.Diagnostic) { d.Cause = "other" }), "warning r [dev] [Job/db/a]")
	expect(t, atHead(func(d *lint.Diagnostic) { d.Cause, d.Key = "other", d.Subjects[0].Qualified() }))
}

func TestMendingABuildDoesNotIntroduceWhatItHid(t *testing.T) {
	in := input(nil, revision{"dev a", "dev b"}, eachJob("r", nil))
	in.Change.Base.Owners[0].Failure, in.Change.Files = &repograph.Failure{}, []repograph.FileChange{{Path: "b.yaml"}}
	expect(t, in, "warning r [dev] [Job/db/b]")
}

func TestOptionsAndYielding(t *testing.T) {
	vague := eachJob("vague", nil)
	vague.YieldsTo = []string{"exact"}
	in := input(nil, revision{"dev a"}, vague, eachJob("exact", nil))
	in.Options = map[string]Options{"exact": {Severity: lint.Note}}
	expect(t, in, "note exact [dev] [Job/db/a]")
	in.Waivers = []Waiver{{Rule: "exact", Subject: "*", Reason: "why"}}
	expect(t, in)
	in.Options["exact"] = Options{Severity: lint.Off}
	expect(t, in, "warning vague [dev] [Job/db/a]")
	in.Excluded = func(path string) bool { return path == "a.yaml" }
	expect(t, in)
}

func TestFingerprintIgnoresLinesAndClusters(t *testing.T) {
	one, other := input(nil, revision{"dev a"}, eachJob("r", nil)), input(nil, revision{"prod a", "prod b"}, eachJob("r", nil))
	other.Head = tree.FromMap(map[string]string{"a.yaml": "\n\nkind: Job\nmetadata: {name: a}"})
	a, both := run(t, one).Findings[0], run(t, other).Findings
	if a.Fingerprint != both[0].Fingerprint || a.Fingerprint == both[1].Fingerprint || a.Location.Line == both[0].Location.Line {
		t.Errorf("got %+v and %+v", a, both)
	}
}

func TestGroupIsWrittenOnlyForNamesakes(t *testing.T) {
	in := input(nil, revision{"dev a", "dev a", "dev b"}, eachJob("r", nil))
	in.Change.Head.Owners[0].Objects[1].ID.Group = "example.com"
	expect(t, in, "warning r [dev] [Job.batch/db/a]", "warning r [dev] [Job.example.com/db/a]", "warning r [dev] [Job/db/b]")
}

func TestFindingAtBaseIsAnchoredAtHead(t *testing.T) {
	removed := &lint.Analyzer{Name: "r", Compares: true, Run: func(pass *lint.Pass) {
		object := pass.Change.Base.Owners[0].Objects[0]
		pass.Report(lint.Diagnostic{At: object.Ref(""), Subjects: []repograph.ID{object.ID}})
	}}
	in := input(revision{"dev a"}, nil, removed)
	in.Change.Base.Owners[0].Inputs = []string{"a.yaml", "kustomization.yaml"}
	in.Change.Files = []repograph.FileChange{{Path: "a.yaml", Deleted: true}, {Path: "kustomization.yaml"}}
	in.Base = tree.FromMap(map[string]string{"a.yaml": "kind: Job\nmetadata: {name: a}", "kustomization.yaml": "resources:\n- a.yaml\n- b.yaml\n"})
	in.Head = tree.FromMap(map[string]string{"kustomization.yaml": "resources:\n- b.yaml\n"})
	got := run(t, in).Findings[0]
	want := []Span{
		{Revision: repograph.Base, Path: "a.yaml", Line: 2, Column: 18, Width: 1, Source: "metadata: {name: a}", Deleted: true},
		{Revision: repograph.Head, Path: "kustomization.yaml", Line: 2, Column: 1, Width: 8, Source: "- b.yaml"},
	}
	if diff := cmp.Diff(want, []Span{got.Location, got.Anchor}); diff != "" {
		t.Error(diff)
	}
}

func TestGaps(t *testing.T) {
	in := input(revision{"dev a"}, revision{"dev a"})
	for _, owner := range in.Change.Head.Owners {
		owner.Gaps = []repograph.Gap{{Reason: "remote", Remote: &repograph.Remote{}}}
	}
	want := affected.Gap{Owner: "Root//root", Reason: "remote", Clusters: []string{"dev", "prod"}, Fetchable: true, Remote: &repograph.Remote{}}
	check := func() {
		t.Helper()
		if diff := cmp.Diff([]affected.Gap{want}, run(t, in).Gaps); diff != "" {
			t.Error(diff)
		}
	}
	check()
	in.Change.Files, want.Touched = []repograph.FileChange{{Path: "a.yaml"}}, true
	check()
	in.Waivers, want.Clusters, want.Touched = []Waiver{{Gap: "Root/*/ro*", Cluster: "dev", Reason: "why"}}, []string{"prod"}, false
	check()
}

func TestAnOldFaultIsNotNewInARenamedCluster(t *testing.T) {
	rule := eachJob("state", nil)
	for _, test := range []struct {
		clusters, want []string
	}{
		{[]string{"lab", "prod"}, nil},
		{[]string{"lab", "dev", "prod"}, []string{"warning state [lab] [Job/db/a]"}},
	} {
		in := input(revision{"dev a"}, nil, rule)
		in.Change.Head, in.Head = revision{"lab a"}.loadClusters(repograph.Head, test.clusters...)
		in.Change.Files = []repograph.FileChange{{Path: "a.yaml"}}
		expect(t, in, test.want...)
	}
}

func TestAnErrorThatRestsOnAnOpenQuestionLeavesTheRunIncomplete(t *testing.T) {
	for _, test := range []struct {
		severity, configured lint.Severity
		answer               repograph.Answer
		want                 Verdict
	}{
		{severity: lint.Error, answer: repograph.Yes, want: Blocked},
		{severity: lint.Error, answer: repograph.Open, want: Incomplete},
		{severity: lint.Warning, answer: repograph.Open, want: Passed},
		{severity: lint.Error, configured: lint.Warning, answer: repograph.Open, want: Passed},
	} {
		in := input(nil, revision{"dev a"}, eachJob("r", func(_ *lint.Pass, d *lint.Diagnostic) {
			d.Severity, d.RestsOn = test.severity, repograph.Assumption{Message: "it is a root", Answer: test.answer}
		}))
		in.Options = map[string]Options{"r": {Severity: test.configured}}
		if got := run(t, in).Verdict(); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestADoubtfulBaseLeavesTheRunIncomplete(t *testing.T) {
	in := input(revision{"dev a"}, revision{"dev a"})
	in.Caveats = []string{"the clone lacks the deployed branch"}
	if got := run(t, in).Verdict(); got != Incomplete {
		t.Errorf("got %s", got)
	}
}
