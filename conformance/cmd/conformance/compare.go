package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/conformance"
	"github.com/gitopsvet/gitopsvet/conformance/outcome"
)

func compareCommand() *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:   "compare GITOPSVET FILE...",
		Short: "Compare a gitopsvet binary with recorded outcomes, with no cluster",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			binary, err := findProgram(args[0])
			if err != nil {
				return err
			}
			for _, file := range args[1:] {
				records, err := readSome(file, only)
				if err != nil {
					return err
				}
				results, err := conformance.Judge(cmd.Context(), binary, records)
				if err != nil {
					return err
				}
				printResults(results, only != "")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&only, "seeds", "", "explain these `seeds`, even where they agree, and no others")
	return cmd
}

// findProgram returns an absolute path, since the program is run in other folders.
func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// readSome reads the records of a list of seeds, or all if the list is empty.
func readSome(file, list string) ([]outcome.Record, error) {
	records, err := outcome.ReadRecords(file)
	if err != nil || list == "" || len(records) == 0 {
		return records, err
	}
	_, seeds, err := parseSeeds(string(records[0].Controller), list)
	return slices.DeleteFunc(records, func(r outcome.Record) bool { return !slices.Contains(seeds, r.Seed) }), err
}

func printResults(results []conformance.Result, all bool) {
	for _, result := range results {
		if all || len(result.Differences) > 0 {
			fmt.Println(result.Explain())
		}
	}
	if len(results) > 0 {
		fmt.Print(conformance.Figures(results))
	}
}
