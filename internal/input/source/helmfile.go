package source

import (
	"regexp"
	"strings"
)

var helmfileName = regexp.MustCompile(`(^|/)helmfile(\.d/[^/]+|[^/]*)\.ya?ml(\.gotmpl)?$`)

// IsHelmfile reports whether a file has one of the names that helmfile looks for.
func IsHelmfile(path string) bool {
	return strings.Contains(path, "helmfile") && helmfileName.MatchString(path)
}
