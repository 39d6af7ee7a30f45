package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ownrules": main}) }

func TestTheProgramRunsItsOwnRules(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}

func TestTheDocsQuoteThisProgram(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	program := words(read("main.go") + read("nakedpod/rule.go"))
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/adding-a-rule.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no Go code")
	}
	for _, block := range blocks {
		if !strings.Contains(program, words(block[1])) {
			t.Errorf("this is not in the program:\n%s", block[1])
		}
	}
}
