package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/lint"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [RULE]",
		Short: "List the rules, or explain one",
		Long:  "Says what a rule reports and why, with a wrong and a right example. With no RULE, lists them all.",
		Example: `  gitopsvet explain
  gitopsvet explain unsafe-move`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: a.ruleNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.addHouseRules(cmd)
			if len(args) == 0 {
				return a.listRules()
			}
			rule, err := a.findRule(args[0])
			if err != nil {
				return err
			}
			reports := "what a change introduces or worsens; with --all, also what base already had"
			if rule.Compares {
				reports = "what happens on the way from base to head"
			}
			_, err = fmt.Fprintf(a.stdout, "# %s\n\n%s\n\n---\nIt reports %s.\nTo waive a finding: --allow '%[1]s SUBJECT reason', or the commit trailer\n"+
				"Gitopsvet-Allow: %[1]s SUBJECT reason\n", rule.Name, strings.TrimSpace(rule.Doc), reports)
			return err
		},
	}
	cmd.Flags().StringVar(&a.options.ConfigFile, "config", "", "take the house rules from `FILE` instead of the repository's .gitopsvet.yaml")
	return cmd
}

// addHouseRules adds those of the repository in the current directory. Elsewhere there are none.
func (a *app) addHouseRules(cmd *cobra.Command) {
	a.options.HeadOnly = true
	session, err := a.open(cmd, nil)
	if err == nil {
		defer session.Close()
		a.rules = session.Rules()
	} else if strings.Contains(err.Error(), cmp.Or(a.options.ConfigFile, config.FileName)) {
		a.tell("House rules are left out: %v", err)
	}
}

func (a *app) listRules() error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, rule := range a.rules {
		summary, _, _ := strings.Cut(rule.Doc, "\n")
		fmt.Fprintf(table, "%s\t%s\n", rule.Name, summary)
	}
	return table.Flush()
}

func (a *app) ruleNames() []string {
	var names []string
	for _, rule := range a.rules {
		names = append(names, rule.Name)
	}
	return names
}

func (a *app) findRule(name string) (*lint.Analyzer, error) {
	if i := slices.Index(a.ruleNames(), name); i >= 0 {
		return a.rules[i], nil
	}
	return nil, unknownName("rule", name, a.ruleNames(), "gitopsvet explain lists them")
}
