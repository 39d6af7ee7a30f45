package helm

import (
	"slices"

	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// Layer is one of the places in which the values of a release are written.
type Layer struct {
	Values Values
	// File and Field are as in memo.UnusedValue, for the top of the values. Both are empty outside the repository.
	File  string
	Field repograph.Path
	// ConfigMap is set if Field is one of that object.
	ConfigMap string
	// IsFlat is set where the keys are not written as YAML below Field, as those of a parameter are not.
	IsFlat bool
}

// Place gives each value the place of the last layer that sets it. It leaves out those that are written nowhere in the repository.
func Place(unused []memo.UnusedValue, layers []Layer) []memo.UnusedValue {
	var placed []memo.UnusedValue
	for _, value := range unused {
		for _, layer := range slices.Backward(layers) {
			if value.Value.ValueIn(layer.Values) == nil {
				continue
			}
			value.File, value.Field, value.ConfigMap = layer.File, layer.Field, layer.ConfigMap
			if !layer.IsFlat && (layer.File != "" || layer.Field != "") {
				value.Field = layer.Field.Append(value.Key.Steps()...)
			}
			break
		}
		if value.Field != "" {
			placed = append(placed, value)
		}
	}
	return placed
}
