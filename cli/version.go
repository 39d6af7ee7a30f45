package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the release build, with -ldflags "-X github.com/gitopsvet/gitopsvet/cli.release=VERSION".
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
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
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.stdout, "gitopsvet", version())
			return err
		},
	}
}
