package gitopsvet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gitopsvet/gitopsvet"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func ExampleLoad() {
	change, err := gitopsvet.Load(context.Background(), gitopsvet.Options{BaseDir: "testdata/influxdb/base", Dir: "testdata/influxdb/head"})
	if err != nil {
		log.Fatal(err)
	}
	for _, fate := range change.Fates.With(repograph.Recreated) {
		if change.Base.Stateful(fate.Object.ID.GroupKind()) {
			fmt.Println(fate.Object.ID.Title(), "is deleted on its way to", fate.Next.Owner.ID.Title())
		}
	}
	// Output:
	// HelmRelease influxdb/influxdb is deleted on its way to Kustomization flux-system/influxdb
}
