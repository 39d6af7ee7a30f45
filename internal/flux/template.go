package flux

import (
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/render/sandbox"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// absentFunctions are those of sprig that the operator lacks, since it has only the hermetic ones of slim-sprig.
const absentFunctions = `semver semverCompare merge mergeOverwrite mustMerge mustMergeOverwrite deepCopy mustDeepCopy
	abbrev abbrevboth initials untitle nospace swapcase snakecase camelcase kebabcase wrap wrapWith shuffle
	addf add1f subf mulf divf bcrypt htpasswd derivePassword encryptAES decryptAES genPrivateKey genCA genSelfSignedCert genSignedCert
	randAlphaNum randAlpha randAscii randNumeric randBytes uuidv4 now date`

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// executeForEach runs a ResourceSet's template once for each input.
func executeForEach(text string, inputs []manifest.Fields) ([]string, error) {
	var input manifest.Fields
	toYAML := func(value any) string {
		data, _ := yaml.Marshal(value) // inputs come from JSON
		return strings.TrimSuffix(string(data), "\n")
	}
	functions := template.FuncMap{
		"inputs":  func() manifest.Fields { return input },
		"slugify": func(s string) string { return strings.Trim(notSlug.ReplaceAllString(strings.ToLower(s), "-"), "-") },
		"toYaml":  toYAML, "mustToYaml": toYAML,
	}
	for name := range strings.FieldsSeq(absentFunctions) {
		functions[name] = func(...any) (string, error) { return "", fmt.Errorf("function %q not defined", name) }
	}
	box := sandbox.New(functions)
	box.Left, box.Right = "<<", ">>"
	var texts []string
	for _, input = range inputs {
		out, err := box.Execute(text, "missingkey=error", nil)
		if err != nil {
			return nil, err
		}
		texts = append(texts, out)
	}
	return texts, nil
}

func templateFault(field string, err error) memo.Build {
	if sandbox.IsLimit(err) {
		return memo.Unknown(repograph.GapLimit, "its template %v", err)
	}
	if strings.Contains(err.Error(), "not defined") { // a later operator may have the function
		return memo.Unknown(repograph.GapUnsupported, "its template can't be run: %v", err)
	}
	return memo.Failed(repograph.Failure{Message: "its template fails: " + err.Error(), Field: field})
}
