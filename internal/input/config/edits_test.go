package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEdits(t *testing.T) {
	before := "version: 1\nexclude: [a, b]\nroots: [{engine: flux, path: prod, variables: {KEY: one}}]\nchecks: [{name: team, assert: 'true'}]\n"
	after := "\ufeff# a comment\r\nexclude:\r\n- c\r\n- a\r\nroots: [{path: prod, engine: flux, variables: {KEY: two}}]\r\nversions: {flux: '2.9'}\r\n"
	want := []string{"adds `exclude: c`", "changes `roots: prod`", "adds `versions.flux: 2.9`", "removes `checks: team`", "removes `exclude: b`"}
	if diff := cmp.Diff(want, Edits([]byte(before), []byte(after))); diff != "" {
		t.Error(diff)
	}
}
