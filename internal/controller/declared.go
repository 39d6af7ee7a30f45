package controller

import (
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// ParseRoot reads flux:PATH or argo:PATH.
func ParseRoot(text string) (DeclaredRoot, error) {
	engine, path, _ := strings.Cut(text, ":")
	root := DeclaredRoot{Engine: repograph.Engine(engine), Path: path}
	if root.Engine != repograph.Flux && root.Engine != repograph.ArgoCD || path == "" {
		return root, fmt.Errorf("--root %s: write flux:PATH or argo:PATH", text)
	}
	return root, nil
}
