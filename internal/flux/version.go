package flux

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/repograph"
)

const (
	// firstStrictMinor is that of Flux 2.9 and kustomize-controller 1.9, which fail on an undefined variable.
	firstStrictMinor    = 9
	kustomizeController = "kustomize-controller"
	strictGate          = "StrictPostBuildSubstitutions="
)

var (
	deploymentKind    = repograph.GroupKind{Group: "apps", Kind: "Deployment"}
	controllerVersion = regexp.MustCompile(`kustomize-controller:v([01])\.(\d+)`)
	distribution      = regexp.MustCompile(`^v?2\.(\d+)`)
)

// version is what the config, git or an import says of a cluster's Flux. With no word on it, Flux is taken to be the newest.
type version struct {
	isKnown, isBefore29 bool
	// number is MAJOR.MINOR, or empty.
	number string
	// flags are the arguments of kustomize-controller, or the patches that may set them.
	flags []string
}

// isStrict reports whether an undefined variable fails a build, and whether that is certain.
func (v version) isStrict() (strict, known bool) {
	for _, setting := range []bool{true, false} {
		if slices.ContainsFunc(v.flags, func(flag string) bool { return strings.Contains(flag, strictGate+strconv.FormatBool(setting)) }) {
			return setting, true
		}
	}
	return !v.isBefore29, v.isKnown
}

func versionOf(rev *controller.Revision, live controller.Live, cluster string) version {
	if rev.Versions[repograph.Flux] != "" {
		return version{isKnown: true, isBefore29: rev.Before(repograph.Flux, "2.9"), number: rev.Versions[repograph.Flux]}
	}
	minor, flags := "", []string(nil)
	for _, m := range live.OfKind(cluster, instanceKind) {
		minor, flags = manifest.Spec[instanceSettings](m).describe()
	}
	if m := live.Find(repograph.HelmRelease.Named(cluster, systemName, "flux-instance")); m != nil {
		minor, flags = manifest.Spec[struct {
			Values struct {
				Instance instanceSettings `json:"instance"`
			} `json:"values"`
		}](m).Values.Instance.describe()
	}
	if m := live.Find(deploymentKind.Named(cluster, systemName, kustomizeController)); m != nil && minor == "" {
		for _, container := range manifest.Containers(m) {
			if found := controllerVersion.FindStringSubmatch(container.Image); found != nil {
				minor, flags = map[string]string{"0": "0", "1": found[2]}[found[1]], container.Args
			}
		}
	}
	number, err := strconv.Atoi(minor)
	if err != nil {
		return importedVersion(live.Import(cluster), flags)
	}
	return version{isKnown: true, isBefore29: number < firstStrictMinor, number: "2." + minor, flags: flags}
}

// Version implements controller.Versioned.
func (*Flux) Version(rev *controller.Revision, live controller.Live, cluster string) string {
	return versionOf(rev, live, cluster).number
}

// describe returns the minor version of Flux, or "" for a range, and the patches that may set a flag.
func (s instanceSettings) describe() (minor string, flags []string) {
	if found := distribution.FindStringSubmatch(string(s.Distribution.Version)); found != nil {
		minor = found[1]
	}
	for _, patch := range s.Kustomize.Patches {
		flags = append(flags, patch.Patch)
	}
	return minor, flags
}
