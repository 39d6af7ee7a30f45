package report

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/output/screen"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestHeadline(t *testing.T) {
	failed := download("HelmRelease/db/db", "db")
	failed.Obstacle = check.DownloadFailed
	plugin := check.NotChecked{Obstacle: check.NotRendered, Subject: "Application/argocd/web", Reason: "it runs a plugin"}
	findings := sample().Findings
	var volumes []check.Loss
	for name := range strings.FieldsSeq("a b c d") {
		volumes = append(volumes, lostVolume("prod", name))
	}
	race := check.Loss{ID: repograph.HelmRelease.Named("prod", "db", "db"), Kind: repograph.LostUnrendered}
	waived, deletion := volumes[0], findings[2]
	waived.Waived, deletion.Severity = true, lint.Error
	long := strings.Repeat("x", 2*maxClause)
	for want, result := range map[string]check.Result{
		"No findings.":                {},
		"Passed: 1 warning, 4 notes.": {Findings: findings[2:]},
		"Blocked: deletes 4 volumes (old/a, old/b and 2 more).": {Losses: volumes, Findings: []check.Finding{deletion}},
		"Blocked: deletes 1 volume (old/a) and can delete 1 HelmRelease that may hold data. 1 other error.": {
			Losses: []check.Loss{volumes[0], race}, Findings: []check.Finding{deletion, findings[1]},
		},
		"Passed. It deletes 1 volume (old/a), which is waived.": {
			Losses: []check.Loss{waived}, Silenced: []check.Silenced{{Finding: deletion, Reason: "retired"}},
		},
		"Passed. It silences 1 error.":             {Silenced: []check.Silenced{{Finding: findings[0]}}},
		"Blocked: " + screen.Clip(long, maxClause): {Findings: []check.Finding{{Severity: lint.Error, Message: long}}},
		"Not fully checked: it is a root. Run `gitopsvet init` for the line of config that settles it.": {
			NotChecked: []check.NotChecked{{Obstacle: check.OpenQuestion, Reason: "it is a root", Remedy: "declare it"}},
		},
		"Not fully checked: the branch is mistyped. Review that by hand.": {
			NotChecked: []check.NotChecked{{Obstacle: check.OpenQuestion, Reason: "the branch is mistyped"}},
		},
		"Passed: 1 waived.": {Waived: sample().Waived},
		"Blocked: HelmRelease db/db can be deleted while it moves from seed-db to db. 1 more error.": {Findings: findings},
		"Not fully checked: 2 charts are not downloaded. Run `gitopsvet --fetch`.": {
			NotChecked: []check.NotChecked{download("a", "db"), download("b", "db"), download("c", "web")},
		},
		"Not fully checked: 1 chart could not be downloaded (and 1 other part). " + obstacleRemedies[check.DownloadFailed] + ".": {
			NotChecked: []check.NotChecked{failed, plugin},
		},
		"Not fully checked: Application/argocd/web: it runs a plugin. Review that by hand. 1 warning.": {
			NotChecked: []check.NotChecked{plugin}, Findings: findings[2:],
		},
	} {
		if got := headline(&result, nil); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if text := written(t, Text, &result, Options{}); !strings.HasSuffix(text, "\n"+want+"\n") {
			t.Errorf("%q is not the last line of\n%s", want, text)
		}
	}
}

func TestHistoryWritesEachCommitAtOnce(t *testing.T) {
	commits := []Commit{{ID: "first", Result: sample()}, {ID: "second", Err: errors.New("no parent")}, {ID: "third", Result: &check.Result{}}}
	for _, format := range []Format{Text, JSON} {
		var out strings.Builder
		history, _ := NewHistory(&out, format, Options{})
		for _, commit := range commits {
			if err := history.Add(commit); err != nil || !strings.Contains(out.String(), commit.ID) {
				t.Fatalf("%s: %v, after\n%s", commit.ID, err, &out)
			}
		}
		if err := history.Close(); err != nil || format == JSON && !json.Valid([]byte(out.String())) {
			t.Errorf("%v, after\n%s", err, &out)
		}
	}
}
