// Command ownrules is gitopsvet with two more rules. docs/adding-a-rule.md quotes it.
package main

import (
	"github.com/gitopsvet/gitopsvet/cli"
	"github.com/gitopsvet/gitopsvet/examples/ownrules/nakedpod"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func main() { cli.Main(nakedpod.Analyzer, scaledDown) }

var scaledDown = &lint.Analyzer{
	Name: "scaled-down", Doc: "A workload is scaled to zero.", Compares: true, Run: findScaledDown,
}

func findScaledDown(pass *lint.Pass) {
	for before, after := range pass.Change.Updates() {
		if after.Handling.Update != repograph.Skipped && replicas(before) > 0 && replicas(after) == 0 {
			pass.Report(lint.Diagnostic{At: after.Ref("spec.replicas"), Subjects: []repograph.ID{after.ID}, Message: "it will stop"})
		}
	}
}

func replicas(object *repograph.Object) int {
	var workload struct {
		Spec struct {
			Replicas int `json:"replicas"`
		} `json:"spec"`
	}
	workload.Spec.Replicas = 1
	_ = object.Manifest.Unmarshal(&workload) // invalid-object reports a wrong type
	return workload.Spec.Replicas
}
