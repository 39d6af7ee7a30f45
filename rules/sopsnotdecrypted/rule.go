// Package sopsnotdecrypted finds encrypted objects whose owner does not decrypt.
package sopsnotdecrypted

import (
	_ "embed"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

//go:embed doc.md
var doc string

// Analyzer is the rule.
var Analyzer = &lint.Analyzer{Name: "sops-not-decrypted", Doc: doc, Severity: lint.Warning, Run: run}

var help = map[repograph.Engine]string{
	repograph.Flux:   "apply it from a Kustomization that has spec.decryption, which a child does not inherit from its parent",
	repograph.ArgoCD: "render it through a plugin that decrypts, such as KSOPS",
}

func run(pass *lint.Pass) {
	decrypting := map[string]*repograph.Owner{}
	for _, owner := range pass.Graph.Owners {
		if owner.Decrypts && !owner.Assumed && decrypting[owner.ID.Cluster] == nil {
			decrypting[owner.ID.Cluster] = owner
		}
	}
	for object := range pass.Graph.Objects() {
		// A SopsSecret is applied as it is, for its operator to decrypt.
		owner := object.Owner
		if !object.Manifest.Encrypted || owner.Decrypts || owner.Assumed || object.Handling.StaysEncrypted || object.ID.Kind == "SopsSecret" {
			continue
		}
		d := lint.Diagnostic{
			At: object.Ref(""), Subjects: []repograph.ID{object.ID}, Cause: owner.ID.Qualified(), Key: "encrypted",
			Message: object.ID.Title() + " is encrypted, and can fail to apply: " + owner.ID.Title() + " is not set up to decrypt",
			Related: []repograph.Evidence{{Message: "this " + owner.ID.Kind + " has no decryption", At: owner.Ref("")}},
			Help:    help[owner.Engine],
		}
		if other := decrypting[owner.ID.Cluster]; other != nil && other.Engine == owner.Engine {
			d.Severity = lint.Error
			d.Message = object.ID.Title() + " is encrypted, and will fail to apply: " + owner.ID.Title() + " does not decrypt"
			d.Related = append(d.Related, repograph.Evidence{Message: other.ID.Title() + " sets it here", At: other.Ref("spec.decryption")})
		}
		d.RestsOn = pass.Graph.AsImported(owner.Object)
		pass.Report(d)
	}
}
