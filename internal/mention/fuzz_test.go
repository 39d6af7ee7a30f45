package mention

import "testing"

// fuzzFile checks that no content makes a search panic or misplace an edit.
func fuzzFile(f *testing.F, name string, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		files := contents{name: content}
		in := unchanged(files)
		in.All = true
		checkPlaces(t, files, Find(in))
	})
}

func FuzzShell(f *testing.F) {
	fuzzFile(f, "hack/a.sh",
		"f() { local a=${1:-cache}; shift; \"$@\" ks $a; }\nf '' flux resume\n# gone/a.yaml",
		"declare -A m=([a]=old/dir); for k in ${!m[@]}; do cd ${m[$k]%/*} && cat <<E\n$(cat dir/one.yaml)\nE\ndone",
		"case $1 in a|b) [[ ! -f docs/setup.md ]] || exit 1;; esac; sudo -u x bash -c 'kubectl -n=a get ks/cache' `dirname $0`/../x",
		"argocd app actions run app -l a=b; flux events --for ks/cache; cp -r a/b gone/; . ./a.sh")
}

func FuzzMarkdown(f *testing.F) {
	fuzzFile(f, "docs/a.md", "[a](setup.md#x) ![b][c] `flux get ks cache`\n\n[c]: <../old%2Fdir>\n> ```sh\n> $ cat $X/old/dir/*\n\n\tflux get ks <a>")
}

func FuzzYAML(f *testing.F) {
	fuzzFile(f, "a.yaml", "a: &x \"é # b\" # docs/setup.md\nb: |\n  # run (flux get ks cache)\n---\nc: '#'")
}

func FuzzMakefile(f *testing.F) {
	fuzzFile(f, "Makefile", "include Makefile\nifdef A\nB += $(shell pwd)/old\nendif\na: $(B)\n\t-@cat ${B}/dir/$$x \\\n\t$(call a,b)\ndefine x\nendef")
}

func FuzzJustfile(f *testing.F) {
	fuzzFile(f, "justfile", "a := `pwd` / 'old' + b\n[script]\nc d=\"cache\" *e: f\n  flux get ks {{ d }} {{a}}/dir")
}

func FuzzTaskfile(f *testing.F) {
	fuzzFile(f, "Taskfile.yml", "vars: {A: {sh: pwd}}\ntasks:\n  a: &a\n    dir: old\n    cmds: [{task: a}, *a, {for: [cache], cmd: 'flux get ks {{.ITEM}}'}]")
}

func FuzzWorkflow(f *testing.F) {
	fuzzFile(f, ".github/workflows/a.yml", "env: {A: [cache]}\njobs:\n  a:\n    steps:\n      - uses: ./old\n      - run: >\n          flux get ks ${{ env.A || 'x' }}")
}

func FuzzGitLab(f *testing.F) {
	fuzzFile(f, ".gitlab-ci.yml", "variables: {A: old}\n.a: &a [cd $A]\nb: {script: [*a, \"cat dir/one.yaml\"]}")
}
