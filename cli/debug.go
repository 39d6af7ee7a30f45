package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/pprof"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

// debugFlags adds the flags that show what a run does, to a command and all below it.
func (a *app) debugFlags(root *cobra.Command) {
	var verbose bool
	var profile string
	flags := root.PersistentFlags()
	flags.BoolVar(&verbose, "verbose", false, "say on stderr why each root was chosen, what was built, and how long it took")
	flags.StringVar(&profile, "cpuprofile", "", "write a CPU profile to `FILE`")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if verbose {
			a.options.Log = slog.New(slog.NewTextHandler(escapingWriter{a.stderr}, nil))
		}
		if profile == "" {
			return nil
		}
		file, err := os.Create(profile)
		if err != nil {
			return fmt.Errorf("--cpuprofile: %w", err)
		}
		a.stopProfile = func() {
			pprof.StopCPUProfile()
			_ = file.Close() // a broken profile must not change the verdict
		}
		return pprof.StartCPUProfile(file)
	}
}

// escapingWriter keeps the repository's text in a log line from acting on a terminal or a CI runner.
type escapingWriter struct{ io.Writer }

func (w escapingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.Writer, escape.Lines(string(line)))
	return len(line), err
}
