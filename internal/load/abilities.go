package load

import "github.com/gitopsvet/gitopsvet/internal/controller"

// thoseWith returns the controllers that implement one of the optional interfaces.
func thoseWith[Ability any](controllers controller.All) []Ability {
	var able []Ability
	for _, c := range controllers {
		if one, ok := c.(Ability); ok {
			able = append(able, one)
		}
	}
	return able
}
