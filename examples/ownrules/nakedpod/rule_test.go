package nakedpod

import (
	"testing"

	"github.com/gitopsvet/gitopsvet/lint/linttest"
	"github.com/gitopsvet/gitopsvet/rules"
)

func TestRule(t *testing.T) { linttest.Run(t, Analyzer, "testdata", append(rules.All(), Analyzer)) }
