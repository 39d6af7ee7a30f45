package cli

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// GoReleaser and scripts/install set these, with -ldflags "-X github.com/gitopsvet/gitopsvet/cli.release=VERSION".
var release, commit string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
}

// versionLine returns the version and, where the build recorded it, the commit.
func versionLine() string {
	info, _ := debug.ReadBuildInfo()
	if from := cmp.Or(commit, commitOf(info)); from != "" {
		return fmt.Sprintf("%s (commit %s)", version(), from)
	}
	return version()
}

// pseudoVersion matches the end of the version that Go gives to a commit with no tag.
var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`)

// commitOf returns the commit that the go command recorded, or "". For `go install MODULE@TAG` it records only the tag.
func commitOf(info *debug.BuildInfo) string {
	if info == nil {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["vcs.modified"] == "true" {
		return settings["vcs.revision"] + ", modified"
	}
	if found := pseudoVersion.FindStringSubmatch(info.Main.Version); found != nil {
		return cmp.Or(settings["vcs.revision"], found[1])
	}
	return settings["vcs.revision"]
}

// program identifies this build. The version alone does that only for a release.
func program() string {
	if release != "" {
		return release
	}
	executable, _ := os.Executable()
	info, err := os.Stat(executable)
	if err != nil {
		return version()
	}
	return fmt.Sprint(version(), info.Size(), info.ModTime().UnixNano())
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the commit that it was built from",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.stdout, "gitopsvet", versionLine())
			return err
		},
	}
}
