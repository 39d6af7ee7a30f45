package plugin

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

// Recipe is what a plugin comes down to. Its paths start at the top of the repository.
type Recipe struct {
	// Kustomize and Directory each name a directory to render so.
	Kustomize, Directory string
	// Files, if set, is a glob for the files directly in Directory. Otherwise all below it count.
	Files string
	Helm  *Helm
	// HelmOutput is the file in which Kustomize finds the output of Helm, if both are set.
	HelmOutput string
	// Filters are the programs that then fill in values.
	Filters []string
}

// Helm is a call of helm template.
type Helm struct {
	Dir, Release, Namespace, KubeVersion string
	ValueFiles                           []string
	// Values are those that the script itself provides, as YAML.
	Values                 string
	Set, SetString         []string
	APIVersions            []string
	IncludeCRDs, SkipTests bool
}

// filters only put values in place of placeholders or ciphertext.
var filters = []string{"envsubst", "argocd-vault-plugin", "sops", "vals", "op", "cat"}

// isReplacer reports whether a program's name says that it is such a filter too, as those of argocd-secret-replacer and renvsubst do.
func isReplacer(program string) bool {
	return !slices.Contains(filters, program) && (strings.Contains(program, "replacer") || strings.Contains(program, "subst"))
}

func (r *reader) call(program string, arguments []string, in stream) (stream, error) {
	first := append(slices.Clip(arguments), "")[0]
	switch {
	case in.recipe != nil && (slices.Contains(filters, program) || isReplacer(program)):
		in.recipe.Filters = append(in.recipe.Filters, program)
		return in, nil
	case in.recipe != nil:
		return in, fmt.Errorf("it pipes its output through %s", program)
	case program == "kustomize" && first == "build", program == "kubectl" && first == "kustomize":
		return r.kustomize(arguments[1:])
	case program == "helm" && first == "secrets":
		return r.call(program, arguments[1:], in)
	case program == "helm" && first == "template":
		return r.helm(arguments[1:], in)
	case program == "argocd-vault-plugin" && first == "generate":
		return r.vaultPlugin(program, arguments[1:])
	case program == "cat":
		return r.cat(arguments)
	case program == "find" && r.mayFind:
		return r.find(arguments)
	case program == "echo":
		return stream{text: strings.Join(arguments, " ")}, nil
	case program == "cd" && len(arguments) == 1:
		r.dir = r.resolve(first)
	case program == "exit":
		r.hasExited = true
	case program == "helm" && slices.Contains([]string{"dependency", "dep", "repo", "registry", "version"}, first):
	case !slices.Contains([]string{"set", "true", ":", "mkdir", "pwd", "ls"}, program):
		return in, fmt.Errorf("it runs %s", program)
	}
	return stream{}, nil
}

// newFlags accepts flags with a value, each as NAME or NAME/SHORT, and flags with none.
func newFlags(valued []string, switches ...string) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, flag := range valued {
		name, short, _ := strings.Cut(flag, "/")
		flags.StringArrayP(name, short, nil, "")
	}
	for _, name := range switches {
		flags.Bool(name, false, "")
	}
	return flags
}

// directory parses a command line, and returns the directory that is its last argument. Others may come before it.
func (r *reader) directory(program string, flags *pflag.FlagSet, arguments []string, others int) (string, error) {
	if err := flags.Parse(arguments); err != nil {
		return "", fmt.Errorf("it gives %s a flag that is not modelled (%w)", program, err)
	}
	lacksValue := false
	flags.Visit(func(flag *pflag.Flag) {
		values, _ := flags.GetStringArray(flag.Name) // a switch has none
		lacksValue = lacksValue || slices.ContainsFunc(values, func(value string) bool { return strings.HasPrefix(value, "--") })
	})
	if lacksValue { // the sidecar may set a variable that is empty here
		return "", fmt.Errorf("it gives %s a flag whose value is not known", program)
	}
	dir := r.resolve(flags.Arg(max(flags.NArg()-1, 0)))
	if flags.NArg() > others+1 || unknown.Has(dir) || !r.view.IsDir(dir) {
		return "", fmt.Errorf("it gives %s something other than a directory of the repository", program)
	}
	return dir, nil
}

// cat accepts names and globs of YAML files in one directory.
func (r *reader) cat(files []string) (stream, error) {
	dir, names := r.resolve(path.Dir(cmp.Or(files...))), []string{}
	for _, file := range files {
		_, isWritten := r.written[r.resolve(file)]
		if isWritten || r.resolve(path.Dir(file)) != dir || unknown.Has(file) || !manifest.HasExtension(file) {
			return stream{}, errTooComplex
		}
		names = append(names, path.Base(file))
	}
	if len(names) == 0 || !r.view.IsDir(dir) {
		return stream{}, errTooComplex
	}
	return stream{recipe: &Recipe{Directory: dir, Files: "{" + strings.Join(names, ",") + "}"}}, nil
}

// vaultPlugin takes one file or one directory.
func (r *reader) vaultPlugin(program string, arguments []string) (stream, error) {
	flags := newFlags([]string{"secret-name/s", "config-path/c"}, "verbose-sensitive-output")
	recipe := &Recipe{Filters: []string{program}}
	var err error
	recipe.Directory, err = r.directory(program, flags, arguments, 0)
	if file := r.resolve(flags.Arg(0)); flags.NArg() == 1 && r.view.IsFile(file) {
		recipe.Directory, recipe.Files, err = path.Dir(file), path.Base(file), nil
	}
	return stream{recipe: recipe}, err
}

func (r *reader) kustomize(arguments []string) (stream, error) {
	flags := newFlags([]string{"load-restrictor", "load_restrictor", "helm-command", "reorder", "helm-kube-version", "helm-api-versions"},
		"enable-helm", "enable-alpha-plugins", "enable_alpha_plugins", "enable-exec")
	dir, err := r.directory("kustomize", flags, arguments, 0)
	recipe := cmp.Or(r.writtenChart, &Recipe{})
	if recipe.Kustomize = dir; err == nil && len(r.written) > 0 && recipe.Helm == nil {
		err = errTooComplex // kustomize may read what the script wrote
	}
	return stream{recipe: recipe}, err
}

func (r *reader) helm(arguments []string, in stream) (stream, error) {
	flags := newFlags([]string{"namespace/n", "values/f", "set", "set-string", "name-template", "kube-version", "api-versions/a"},
		"include-crds", "skip-tests", "release-name", "dependency-update", "debug", "create-namespace", "generate-name")
	dir, err := r.directory("helm", flags, arguments, 1)
	all := func(name string) []string {
		values, _ := flags.GetStringArray(name) // it is defined above
		return values
	}
	last := func(name string) string {
		values := append([]string{""}, all(name)...)
		return values[len(values)-1]
	}
	h := &Helm{
		Dir: dir, Release: cmp.Or(last("name-template"), "release-name"), Namespace: cmp.Or(last("namespace"), "default"), KubeVersion: last("kube-version"),
		Set: all("set"), SetString: all("set-string"), APIVersions: strings.FieldsFunc(strings.Join(all("api-versions"), ","), func(c rune) bool { return c == ',' }),
		IncludeCRDs: flags.Changed("include-crds"), SkipTests: flags.Changed("skip-tests"),
	}
	if flags.NArg() == 2 {
		h.Release = flags.Arg(0)
	}
	// What the cluster would tell is left to the renderer, as it is without a plugin.
	if unknown.Has(h.KubeVersion) {
		h.KubeVersion = ""
	}
	if slices.ContainsFunc(h.APIVersions, unknown.Has) {
		h.APIVersions = nil
	}
	for _, file := range all("values") {
		text, isWritten := r.written[r.resolve(file)]
		switch {
		case file == "-":
			h.Values += "---\n" + in.text + "\n"
		case isWritten:
			h.Values += "---\n" + text + "\n"
		case unknown.Has(file) || strings.HasPrefix(file, "/") || strings.TrimSpace(strings.ReplaceAll(h.Values, "---", "")) != "":
			err = cmp.Or(err, errTooComplex)
		default:
			h.ValueFiles = append(h.ValueFiles, "/"+r.resolve(strings.TrimPrefix(file, "secrets://")))
		}
	}
	return stream{recipe: &Recipe{Helm: h}}, err
}

// String says what a recipe does, for a report.
func (r Recipe) String() string {
	var steps []string
	if r.Helm != nil {
		steps = append(steps, "helm template")
	}
	if r.Kustomize != "" {
		steps = append(steps, "kustomize build")
	}
	if r.Directory != "" {
		steps = append(steps, "the plain files")
	}
	return strings.Join(append(steps, r.Filters...), ", then ")
}
