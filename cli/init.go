package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/output/survey"
)

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Say what is found, assumed and not reached, and write a commented config",
		Long: `Renders the repository once. It lists the clusters, then what does not build, is not rendered, is assumed,
is not reached or is skipped, each with the line of the config that settles it.

It writes those lines to .gitopsvet.yaml as comments, so the file changes no verdict. It never overwrites one.`,
		Example: `  gitopsvet init
  gitopsvet fetch && gitopsvet init --with ../tenant`,
		Args: oneDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.options.All = true
			session, err := a.open(cmd, args)
			if err != nil {
				return err
			}
			defer session.Close()
			s := survey.New(session.Survey(cmd.Context()))
			if _, err := io.WriteString(a.stdout, s.Text()); err != nil {
				return err
			}
			return a.writeConfig(filepath.Join(session.Pair.Top, config.FileName), s.Config())
		},
	}
	a.revisionFlags(cmd)
	return cmd
}

func (a *app) writeConfig(name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // it is meant to be committed
	if errors.Is(err, fs.ErrExist) {
		a.tell("%s exists, and is left as it is.", config.FileName)
		return nil
	} else if err != nil {
		return fmt.Errorf("can't write the config: %w", err)
	}
	if _, err := file.WriteString(text); err != nil {
		return errors.Join(err, file.Close())
	}
	a.tell("Wrote %s, with the suggestions as comments.", config.FileName)
	return file.Close()
}
