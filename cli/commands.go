package cli

import "github.com/spf13/cobra"

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.affectedCommand(),
		a.checkCommand(),
		a.commentCommand(),
		a.diffCommand(),
		a.explainCommand(),
		a.fetchCommand(),
		a.fixCommand(),
		a.graphCommand(),
		a.historyCommand(),
		a.importCommand(),
		a.initCommand(),
		a.planCommand(),
		a.renderCommand(),
		a.splitCommand(),
		a.versionCommand(),
		a.whyCommand(),
	}
}
