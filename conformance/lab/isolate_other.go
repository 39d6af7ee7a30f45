//go:build !linux

package lab

import (
	"context"
	"errors"
)

// Isolate fails, since only Linux has network namespaces.
func Isolate(context.Context) error { return errors.New("the lab needs Linux") }
