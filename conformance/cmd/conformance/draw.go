package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/conformance/draw"
)

func drawCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "draw CONTROLLER SEEDS",
		Short: "Print the cases of some seeds as txtar, or write them as txtar files and git repositories",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			controller, seeds, err := parseSeeds(args[0], args[1])
			if err != nil {
				return err
			}
			if err := os.MkdirAll(cmp.Or(out, "."), 0o750); err != nil {
				return err
			}
			for _, seed := range seeds {
				c := draw.Draw(controller, seed)
				if out == "" {
					fmt.Printf("%s", c.Txtar())
					continue
				}
				name := filepath.Join(out, fmt.Sprintf("%s-%d", controller, seed))
				if err := os.WriteFile(name+".txtar", c.Txtar(), 0o600); err != nil {
					return err
				}
				if err := c.WriteRepository(cmd.Context(), name); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write CONTROLLER-SEED.txtar and the repository CONTROLLER-SEED in this `folder`")
	return cmd
}
