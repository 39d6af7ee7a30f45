//go:build unix

package integration_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gitopsvet/gitopsvet/internal/schema"
)

// discover returns the server's version, and its APIs as Helm lists them for a chart.
func (s *apiServer) discover() (version string, apis []string) {
	get := func(path string, into any) {
		_, answer := s.send("GET", path, "", nil)
		check(s.t, json.Unmarshal(answer, into))
	}
	var about struct{ GitVersion string }
	var all struct {
		Groups []struct {
			Versions []struct{ GroupVersion string }
		}
	}
	get("/version", &about)
	get("/apis", &all)
	paths := map[string]string{"v1": "/api/v1"}
	for _, group := range all.Groups {
		for _, served := range group.Versions {
			paths[served.GroupVersion] = "/apis/" + served.GroupVersion
		}
	}
	for apiVersion, path := range paths {
		var list struct{ Resources []struct{ Kind string } }
		get(path, &list)
		apis = append(apis, apiVersion)
		for _, resource := range list.Resources {
			apis = append(apis, apiVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(apis)
	return about.GitVersion, slices.Compact(apis)
}

func TestChartsSeeTheAPIsOfTheServer(t *testing.T) {
	version, theirs := startAPIServer(t).discover()
	ours := schema.ServedAPIs(version)
	for _, api := range theirs {
		if !slices.Contains(ours, api) {
			t.Errorf("%s serves %s, and a chart does not see it", version, api)
		}
	}
	// These have Go types in the API, and discovery lists them under another one or not at all.
	unlisted := []string{
		"authentication.k8s.io/v1/TokenRequest", "autoscaling/v1/Scale", "policy/v1/Eviction",
		"v1/RangeAllocation", "v1/PodStatusResult",
	}
	for _, api := range ours {
		if !slices.Contains(theirs, api) && !slices.Contains(unlisted, api) {
			t.Errorf("a chart sees %s, which %s does not serve", api, version)
		}
	}
}
