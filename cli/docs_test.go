package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var flagRow = regexp.MustCompile("(?m)^\\| `(?:-\\w, )?--([a-z-]+)")

// TestCommandsPage keeps docs/commands.md true: a flag has a row in its command's section or in
// a shared one, and each row is a flag.
func TestCommandsPage(t *testing.T) {
	page, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string][]string{}
	for section := range strings.SplitSeq(string(page), "\n## ") {
		title := strings.Fields(section)[0]
		rows[title] = []string{}
		for _, row := range flagRow.FindAllStringSubmatch(section, -1) {
			rows[title] = append(rows[title], row[1])
		}
	}
	for _, cmd := range (&app{}).commands() {
		own, documented := rows[cmd.Name()]
		if !documented {
			t.Errorf("%s has no section", cmd.Name())
		}
		if cmd.Name() == "check" {
			own = slices.Concat(own, rows["Shared"])
		}
		for _, name := range own {
			if cmd.Flags().Lookup(name) == nil && (&app{}).rootCommand().PersistentFlags().Lookup(name) == nil {
				t.Errorf("%s has no flag --%s", cmd.Name(), name)
			}
		}
		if cmd.Name() == "comment" {
			own = slices.Concat(own, rows["check"])
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !slices.Contains(own, flag.Name) && !slices.Contains(rows["Shared"], flag.Name) {
				t.Errorf("%s --%s has no row", cmd.Name(), flag.Name)
			}
		})
	}
}
