package report

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsvet/gitopsvet/internal/affected"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *updateGolden {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; go test -update rewrites it:\n%s", path, diff)
	}
}

func written(t *testing.T, format Format, result *check.Result, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, result, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func atHead(path string, line, column, width int, source string) check.Span {
	return check.Span{Revision: repograph.Head, Path: path, Line: line, Column: column, Width: width, Source: source}
}

func deleted(at check.Span) check.Span {
	at.Revision, at.Deleted = repograph.Base, true
	return at
}

func download(owner, chart string) check.NotChecked {
	return check.NotChecked{
		Obstacle: check.NotDownloaded, Subject: owner, Reason: "chart " + chart + " 1.4.0: " + tree.ErrNotFetched.Error(),
		Remote: &repograph.Remote{Kind: repograph.RemoteChart, Name: chart},
	}
}

func lostVolume(cluster, name string) check.Loss {
	id := repograph.Claim.Named(cluster, "old", name)
	return check.Loss{ID: id, Object: id.String(), Kind: repograph.LostVolume, Certain: true}
}

func sample() *check.Result {
	release, script := atHead("apps/db/release.yaml", 4, 9, 2, "  name: db"), atHead("scripts/wait für.sh", 12, 10, 7, "\twait 日本 seed-db ${T}")
	result := &check.Result{
		Base: strings.Repeat("1a", 20), Head: "worktree", BaseReason: "the tip of origin/main",
		Clusters: []string{"clusters/home", "clusters/lab"}, Owners: map[string]int{"Kustomization": 9, "HelmRelease": 5},
		Findings: []check.Finding{{
			Rule: "unsafe-move", Severity: lint.Error, Fingerprint: "f1", Location: release, Anchor: release,
			Message:  "HelmRelease db/db can be deleted while it moves from seed-db to db",
			Help:     "merge `kustomize.toolkit.fluxcd.io/prune: disabled` alone, let it reconcile, then move",
			Clusters: []string{"clusters/home"}, Subjects: []string{"HelmRelease/db/db", "Namespace//db", "Secret/db/db"},
			Related: []check.Related{
				{Message: "the old owner prunes it", Location: deleted(atHead("clusters/home/seed-db.yaml", 9, 10, 4, "  prune: true"))},
				{Message: "the new owner", Location: atHead("clusters/home/db.yaml", 4, 9, 2, "  name: db")},
			},
		}, {
			Rule: "stale-reference", Severity: lint.Error, Fingerprint: "f2", Location: script, Anchor: script,
			Message: "this command waits ${T} for Kustomization seed-db, which this change deletes", Help: "use the new name, db",
			Subjects: []string{"Kustomization/flux-system/seed-db"}, Fix: []check.PlacedEdit{{}},
		}, {
			Rule: "destructive-prune", Severity: lint.Warning, Fingerprint: "f3",
			Location: deleted(atHead("apps/old/claim.yaml", 4, 9, 4, "")), Anchor: atHead("apps/kustomization.yaml", 1, 1, 1, ""),
			Message: "PersistentVolumeClaim old/data will be deleted, with its data", Help: "back it up first",
			Clusters: []string{"clusters/home", "clusters/lab"}, Subjects: []string{"PersistentVolumeClaim/old/data"},
		}},
		Waived: []check.Waived{{Rule: "destructive-prune", Subjects: []string{"Namespace//tmp"}, Reason: "retired"}},
		Unused: []check.Waiver{{Rule: "stale-path", Subject: "docs/**"}},
		Gaps: []affected.Gap{
			{Owner: "HelmRelease/db/db", Reason: "chart db 1.4.0 is not downloaded", Touched: true, Fetchable: true},
			{Owner: "Kustomization/flux-system/tenant", Reason: "its source is another repository", Clusters: []string{"clusters/lab"}},
		},
	}
	result.Findings[2].Stake = check.Data
	result.Losses = []check.Loss{lostVolume("clusters/home", "data"), lostVolume("clusters/lab", "data")}
	result.ConfigEdits = []string{".gitopsvet.yaml adds `exclude: scripts`"}
	result.Silenced = []check.Silenced{{Finding: result.Findings[1], By: check.ByConfig}}
	result.Notices = []string{".gitopsvet.yml is not read"}
	result.NotChecked = []check.NotChecked{download("HelmRelease/db/db", "db")}
	for i := range 4 {
		at := atHead(fmt.Sprintf("apps/web%d.yaml", i), 4, 9, 4, "  name: web")
		result.Findings = append(result.Findings, check.Finding{
			Rule: "missing-prune-guard", Severity: lint.Note, Fingerprint: fmt.Sprint("n", i), Location: at, Anchor: at,
			Message: "HelmRelease web/web has no prune guard", Help: "add one", Subjects: []string{"HelmRelease/web/web"},
		})
	}
	for name := range strings.FieldsSeq("unsafe-move stale-reference destructive-prune missing-prune-guard") {
		result.Rules = append(result.Rules, &lint.Analyzer{Name: name, Doc: "What " + name + " reports.\n\nAnd why.\n", Severity: lint.Warning})
	}
	return result
}

func TestFormats(t *testing.T) {
	for format := range writers {
		golden(t, "findings."+string(format), written(t, format, sample(), Options{Version: "1.2.3", Plan: (PlanOptions{}).NewPlan(sampleChange())}))
		golden(t, "clean."+string(format), written(t, format, &check.Result{Head: "index", All: true, Clusters: []string{"a"}, Owners: map[string]int{"Application": 1}}, Options{}))
	}
}

func TestUnknownFormatNamesTheKnownOnes(t *testing.T) {
	_, err := ParseFormat("xml")
	for format := range writers {
		if err == nil || !strings.Contains(err.Error(), string(format)) {
			t.Errorf("%v does not name %s", err, format)
		}
	}
}

func TestColourChangesNoText(t *testing.T) {
	plain, colored := written(t, Text, sample(), Options{}), written(t, Text, sample(), Options{Color: true})
	if plain == colored || colourCode.ReplaceAllString(colored, "") != plain {
		t.Errorf("got\n%s", colored)
	}
}

func TestEveryNote(t *testing.T) {
	if got := strings.Count(written(t, Text, sample(), Options{EveryNote: true}), "[missing-prune-guard]"); got != 4 {
		t.Errorf("got %d notes, want 4", got)
	}
}

func TestManyDownloadsFoldAndOtherPartsDoNot(t *testing.T) {
	result := &check.Result{}
	for name := range strings.FieldsSeq("a b c d e f") {
		result.NotChecked = append(result.NotChecked, download(name, name))
	}
	result.NotChecked = append(result.NotChecked, check.NotChecked{Obstacle: check.NotRendered, Subject: "plugin", Reason: "it runs a program"})
	want := `Not checked:
  a, b, c, d, e, f: their charts or bases are not downloaded
  plugin: it runs a program

`
	if got := written(t, Text, result, Options{}); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestALongLineIsCutAroundTheMark(t *testing.T) {
	code, _ := newSnippet(atHead("f", 1, 5001, 6, strings.Repeat("é", 5000)+"needle"+strings.Repeat("x", 5000)))
	text := []rune(code.text)
	if len(text) > maxBefore+maxFrom || string(text[code.indent:code.indent+code.width]) != "needle" {
		t.Errorf("got %+v", code)
	}
}

func TestMarkdownIsCutBetweenFindings(t *testing.T) {
	result := sample()
	first := result.Findings[0]
	for result.Findings = nil; len(result.Findings) < 1000; {
		first.Help = fmt.Sprint("remedy ", len(result.Findings))
		result.Findings, result.Waived = append(result.Findings, first), append(result.Waived, result.Waived[0])
	}
	page := written(t, Markdown, result, Options{Plan: (PlanOptions{}).NewPlan(sampleChange())})
	shown := strings.Count(page, "**Fix:**")
	if len(page) > 60000 || len(page) < 50000 || shown != strings.Count(page, "\n#### ") {
		t.Errorf("got %d bytes and %d whole findings", len(page), shown)
	}
	for _, want := range []string{fmt.Sprintf("%d more findings did not fit", len(result.Findings)-shown), "### Not checked", "</sub>\n"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestSharedAdviceIsGivenOnce(t *testing.T) {
	result := sample()
	first := result.Findings[0]
	result.Findings, result.Silenced = nil, nil
	for i := range 5 {
		first.Message = fmt.Sprintf("release%d can be deleted", i)
		result.Findings = append(result.Findings, first)
	}
	for _, format := range []Format{Text, Markdown} {
		page := written(t, format, result, Options{})
		if strings.Count(page, "let it reconcile") != 1 || strings.Count(page, "the old owner prunes it") != 1 || !strings.Contains(page, "elease4") {
			t.Errorf("%s:\n%s", format, page)
		}
	}
}
