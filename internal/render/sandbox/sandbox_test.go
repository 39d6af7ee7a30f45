package sandbox

import (
	"runtime"
	"strings"
	"testing"
	"text/template"
)

const lenient = "missingkey=zero"

func TestCheckpointsKeepTheOutput(t *testing.T) {
	extra := template.FuncMap{"tpl": func(s string, _ any) string { return s }}
	for _, source := range []string{
		"a {{- range $i := until 2 -}} \n b {{ $i }} {{- end -}} c",
		"{{ $x := `}} {{ range .X }}` }} {{ $x -}} d",
		`{{/* it's {{ range }} */}}{{ "{{ range \" }}" }}{{ $y := -1 -}} {{ $y }}`,
		`{{ define "a" }}A{{ end }}{{ define "a" }} {{ end }}{{ define "b" -}} B {{- end }}{{ template "a" }}{{ block "c" . }} C{{ end }}`,
		`{{ tpl (printf "%s" (tpl "x y" .)) . }}{{ . | tpl "tpl z" | len }}{{ (tpl "q" .) }}`,
		`{{ $a := dict "x" 1 }}{{ set (dict "a" $a) "b" $a }} {{ merge (dict "x" 2) $a }} {{ mustMergeOverwrite (dict "x" 2) $a }}`,
		`{{ $s := seq 3 }}{{ $s }} {{ seq 5 -2 1 }} {{ until -2 }} {{ untilStep 0 6 2 }} {{ repeat 2 "x" }} {{ "a\nb" | nindent 2 }}`,
	} {
		var want strings.Builder
		if err := template.Must(template.New("").Funcs(sprigFunctions()).Funcs(extra).Parse(source)).Execute(&want, nil); err != nil {
			t.Fatal(err)
		}
		got, err := New(extra).Execute(source, lenient, nil)
		if checked := AddCheckpoints(source); err != nil || checked == source || got != want.String() {
			t.Errorf("%q became %q, which gives %q and %v, want %q", source, checked, got, err, want.String())
		}
	}
}

func TestLimits(t *testing.T) {
	for source, want := range map[string]string{
		`<< range 99999999999 >><< end >>`:                             "steps",
		`<< repeat 99999999999 "x" >>`:                                 "renders more",
		`<< $d := dict >><< set $d "a" (list $d) >>`:                   "contains itself",
		`<< $d := dict >><< merge $d (dict "a" $d) >>`:                 "contains itself",
		`<< until 99999999999 >>`:                                      "renders more",
		`<< seq -99999999999 >>`:                                       "renders more",
		`<< indent 99999999999 "x" >>`:                                 "renders more",
		`<< randAlpha 99999999999 >>`:                                  "renders more",
		`<< range 70 >><< repeat 1000000 "x" >><< end >>`:              "renders more",
		`<< $s := "x" >><< range 64 >><< $s = print $s $s >><< end >>`: "renders more",
	} {
		_, err := (&Sandbox{Left: "<<", Right: ">>"}).Execute(source, lenient, nil)
		if !IsLimit(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", source, err, want)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	defer func(usual uint64) { maxMemory = usual }(maxMemory)
	runtime.GC()
	maxMemory = 16 << 20
	_, err := New(nil).Execute(`{{ $all := list }}{{ range 5000 }}{{ $all = append $all (repeat 100000 "x") }}{{ end }}`, lenient, nil)
	if !IsLimit(err) || !strings.Contains(err.Error(), "needs more than 16 MiB") {
		t.Errorf("the error is %v", err)
	}
}

func TestChanceRepeatsUntilLater(t *testing.T) {
	for _, call := range []string{"randAlphaNum 5", "randNumeric 1", "randBytes 3", "randInt 0 9", "uuidv4", "now", `(genCA "a" 1).Key`, `htpasswd "a" "b"`, `shuffle "ab"`} {
		run := func(s *Sandbox) string {
			out, err := s.Execute("{{"+call+"}}", lenient, nil)
			if err != nil || !s.UsedRandomOrTime {
				t.Errorf("%s: error %v, used a random value or the time: %v", call, err, s.UsedRandomOrTime)
			}
			return out
		}
		if first, again, later := run(&Sandbox{}), run(&Sandbox{}), run(&Sandbox{IsSecondRun: true}); first != again || first == later {
			t.Errorf("%s gives %q, %q and later %q", call, first, again, later)
		}
	}
}

func TestTemplatesAreKeptApart(t *testing.T) {
	box := New(nil)
	for _, step := range []struct{ source, want string }{
		{`{{ define "a" }}A{{ end }}{{ template "a" }}`, "A"}, {"one", "one"}, {"two", "two"}, {"one", "one"}, {"", ""},
		{`{{ template "a" }}`, "error"}, {`{{ env "HOME" }}`, "error"},
	} {
		got, err := box.Execute(step.source, lenient, nil)
		if err != nil {
			got = "error"
		}
		if got != step.want {
			t.Errorf("%s gives %q (%v), want %q", step.source, got, err, step.want)
		}
	}
}
