package survey

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/output/escape"
)

// Imported is the outcome of an import.
type Imported struct {
	Path    string
	File    *imports.File
	Changed bool
	// NotSaved names what a saved list lacks, and WithoutSchemas the API groups whose schemas did not fit.
	NotSaved, WithoutSchemas []string
}

// Text says what was recorded, and what stays unknown.
func (i Imported) Text() string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(escape.Line(fmt.Sprintf(format, args...)) + "\n") }
	if i.Changed {
		line("Wrote %s. Read it, and commit it by itself.", i.Path)
	} else {
		line("%s is up to date.", i.Path)
	}
	f := i.File
	line("  Kubernetes %s, Flux %s, Argo CD %s",
		cmp.Or(f.Versions.Kubernetes, "unknown"), cmp.Or(f.Versions.Flux, "not found"), cmp.Or(f.Versions.Argo, "not found"))
	line("  roots: %d, sources: %d, projects: %d, Argo CD's clusters: %d, plugins: %d",
		len(f.Roots), len(f.Sources), len(f.Projects), len(f.Argo.Clusters), len(f.Argo.Plugins))
	line("  Namespaces: %d, StorageClasses: %d, Secrets: %d, ConfigMaps: %d, APIs: %d, schemas: %d",
		len(f.Namespaces), len(f.StorageClasses), len(f.Secrets), len(f.ConfigMaps), len(f.APIs), len(f.Schemas))
	if len(f.Forbidden) > 0 {
		line("This account may not list these kinds in the whole cluster, so they stay unknown: %s.", strings.Join(f.Forbidden, ", "))
	}
	if len(i.NotSaved) > 0 {
		line("The input lacks these, so they stay unknown: %s.", strings.Join(i.NotSaved, ", "))
	}
	if groups := i.WithoutSchemas; len(groups) > 0 {
		line("To keep the file small, it has no schemas for %s.", firstOf(groups))
	}
	return out.String()
}

func firstOf(names []string) string {
	if len(names) <= maxItems {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxItems], ", "), len(names)-maxItems)
}
