package mention

import (
	"strings"
	"testing"
)

func TestTaskRunners(t *testing.T) {
	check(t, []example{
		{"make variables", "Makefile", "a:\n\t$(FLUX) resume ks ${APP}\nFLUX := flux -n flux-system\nAPP ?= cache # why\n", "4 cache! =valkey", nil},
		{"make loop", "Makefile", "APPS = shop\nAPPS += old-db\na:\n\t@for a in $(APPS); do \\\n\t  flux resume ks $$a; \\\n\tdone", "2 old-db!", nil},
		{"make runs where it is", "k8s/Makefile", "a:\n\tcd apps\n\tcat apps/db/values.yaml\n\t-cat ../gone/a.yaml", "3 k8s/apps/db/values.yaml!, 4 gone/a.yaml", nil},
		{"make target", "Makefile", "gone/a.yaml:\n\trender > $@\nb: gone/a.yaml\n\tcat gone/a.yaml", "", nil},
		{"make macro", "Makefile", "define wait-for\n\t@echo $2\n\tflux resume ks $(1)\nendef\na:\n\t$(call wait-for,old-db,cache)", "6 old-db!", nil},
		{"task includes", "Taskfile.yml", "includes:\n  a: ./gone/a.yaml\n  b: {taskfile: old/dir, optional: true}", "2 gone/a.yaml!", nil},
		{"make include", "Makefile", "include vars.mk\na:\n\tflux resume ks $(APP)", "1 old-db!", contents{"vars.mk": "APP = old-db\ninclude Makefile"}},
		{"just variables", "justfile", "dir := justfile_directory() / \"gone\"\n\na app='old-db':\n  cat {{dir}}/a.yaml\n  flux resume ks {{ app }}", "1 gone, 1 gone/a.yaml!, 3 old-db!", nil},
		{"just scripts", "justfile", "a:\n  #!/bin/sh\n  a=old-db\n  flux resume ks $a\nb:\n  #!/usr/bin/env python3\n  flux resume ks old-db", "3 old-db!", nil},
		{
			"task calls and loops", "Taskfile.yml",
			"tasks:\n  sync: flux resume ks {{.APP}}\n  all:\n    cmds:\n      - task: sync\n        vars: {APP: old-db}\n      - task: all\n      - for: [shop, cache]\n        cmd: flux resume ks {{.ITEM}}",
			"6 old-db!, 8 cache! =valkey", nil,
		},
		{"task default", "Taskfile.yml", "tasks:\n  a: flux resume ks {{.APP | default \"old-db\"}}", "2 old-db!", nil},
		{
			"an included taskfile", "tasks/db.yml", "version: 3\ntasks:\n  a:\n    status: [test -f gone/a.yaml]\n    cmds:\n      - cat {{.APPS}}/db/values.yaml",
			"6 k8s/apps/db/values.yaml!", contents{"Taskfile.yml": "vars: {APPS: '{{.ROOT_DIR}}/k8s/apps'}"},
		},
	})
}

func TestPipelines(t *testing.T) {
	const workflow = ".github/workflows/a.yaml"
	check(t, []example{
		{"matrix", workflow, "jobs:\n  a:\n    strategy: {matrix: {app: [shop, cache]}}\n    steps:\n      - run: flux resume ks ${{ matrix.app }}", "3 cache! =valkey", nil},
		{"env", ".forgejo/workflows/a.yml", "env: {APP: old-db}\njobs:\n  a:\n    steps:\n      - run: flux resume ks $APP", "1 old-db!", nil},
		{"folded and quoted", workflow, "jobs:\n  a:\n    steps:\n      - run: >- # cache\n          flux resume\n          ks cache\n      - run: \"flux resume ks \\\"cache\\\"\"", "6 cache! =valkey, 7 cache! =valkey", nil},
		{"working directory", workflow, "jobs:\n  a:\n    defaults: {run: {working-directory: k8s}}\n    steps:\n      - run: cat apps/db/values.yaml", "5 k8s/apps/db/values.yaml!", nil},
		{"another repository", workflow, "jobs:\n  a:\n    steps:\n      - {uses: actions/checkout@v4, with: {repository: acme/other}}\n      - run: cat gone/a.yaml", "", nil},
		{"filters and local actions", workflow, "on: {push: {paths: ['gone/**']}}\njobs:\n  a:\n    steps:\n      - uses: ./old/dir", "1 gone, 5 old/dir! =./new/dir", nil},
		{"another shell", workflow, "jobs:\n  a:\n    steps:\n      - {shell: python, run: flux resume ks old-db}", "", nil},
		{"circleci", ".circleci/config.yml", "jobs:\n  a:\n    steps:\n      - run: {name: cache, command: flux resume ks old-db}", "4 old-db!", nil},
		{"gitlab shares one shell", ".gitlab-ci.yml", ".setup: &setup\n  - export APP=old-db\na:\n  script:\n    - *setup\n    - flux resume ks $APP", "2 old-db!", nil},
	})
}

func TestProse(t *testing.T) {
	check(t, []example{
		{"links", "docs/a.md", "[a](setup.md#top) ![b](/gone/a.yaml)\n[c](old%20guide.md)\n\n[d]: ../old/dir/", "1 docs/setup.md =guides/setup.md, 1 gone/a.yaml, 2 docs/old guide.md, 4 old/dir =../new/dir/", nil},
		{"a link starts at its file", "docs/a.md", "[a](gone/a.yaml) [gone/a.yaml](https://example.com/gone/a.yaml)", "", nil},
		{"a link that a site resolves", "a.md", "[a](gone/)", "", contents{"gone.md": "a"}},
		{"punctuation", "a.md", "**docs/setup.md**,\n(gone/a.yaml:12).\n`<repo>/gone/a.yaml`", "1 docs/setup.md =docs/guides/setup.md, 2 gone/a.yaml, 3 gone/a.yaml", nil},
		{"last segments", "a.md", "db/values.yaml\napps/db\nk8s/apps/db\ndir/one.yaml", "1 k8s/apps/db/values.yaml, 3 k8s/apps/db", nil},
		{"a bare name beside the file", "k8s/apps/db/a.md", "values.yaml\n", "1 k8s/apps/db/values.yaml", nil},
		{"a bare name that is still somewhere", "docs/a.md", "setup.md", "", nil},
		{"output between commands", "a.md", "- Run:\n\n  ```console\n  $ flux get ks\n  it's (not) ready\n  $ flux resume ks old-db -n <namespace>\n  ```", "6 old-db", nil},
		{"code in another language", "a.md", "```go\nflux resume ks old-db\n```", "", nil},
		{"a dated note", "docs/2026-01-02-plan.md", "gone/a.yaml", "", nil},
		{"an application that sounds like a changelog", "apps/news-reader/README.md", "gone/a.yaml", "1 gone/a.yaml", nil},
		{"a line too long to parse", "a.md", strings.Repeat("[a](", 100_000) + " gone/a.yaml", "1 gone/a.yaml", nil},
		{"a changelog", "docs/release-notes/1.0.md", "gone/a.yaml", "", nil},
		{"a comment in a block scalar", "a.yaml", "run: |\n  # See gone/a.yaml\n  cat gone/a.yaml", "2 gone/a.yaml", nil},
		{"a hash in a string", "a.yaml", "a: 'it''s # gone/a.yaml'\nb: \"#\" # gone/a.yaml", "2 gone/a.yaml", nil},
		{"a comment in a template", "a.yaml", "{{- if .a }}\n# Run `flux resume ks old-db` first.", "2 old-db", nil},
		{"a disabled entry", "kustomization.yaml", "resources:\n  # - ./gone/a.yaml\n  # Like gone/a.yaml", "3 gone/a.yaml", nil},
		{"a comment in terraform", "main.tf", "# As in gone/a.yaml", "1 gone/a.yaml", nil},
	})
}
