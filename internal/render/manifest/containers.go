package manifest

import "github.com/gitopsvet/gitopsvet/repograph"

// Container is what a container runs.
type Container struct {
	Image string   `json:"image"`
	Args  []string `json:"args"`
}

type workloadSpec struct {
	Template struct {
		Spec struct {
			Containers []Container `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

// Containers returns those of a workload's pod template.
func Containers(m *repograph.Manifest) []Container {
	return Spec[workloadSpec](m).Template.Spec.Containers
}
