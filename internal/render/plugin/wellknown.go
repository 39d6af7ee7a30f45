package plugin

const helmScript = `helm template "$ARGOCD_APP_NAME" -n "$ARGOCD_APP_NAMESPACE" --include-crds $ARGOCD_ENV_HELM_ARGS -f <(echo "$ARGOCD_ENV_HELM_VALUES") .`

// wellKnown has what the plugins do that are mostly installed from their own docs, and so are not in git.
var wellKnown = map[string]string{
	"argocd-vault-plugin":           "argocd-vault-plugin generate .",
	"argocd-vault-plugin-helm":      helmScript + " | argocd-vault-plugin generate -",
	"argocd-vault-plugin-kustomize": "kustomize build . | argocd-vault-plugin generate -",
	"kustomize-build-with-helm":     "kustomize build --enable-helm",
	"kustomized-helm":               `helm template --release-name release-name . > all.yaml && kustomize build`,
	"ksops":                         "kustomize build --enable-alpha-plugins --enable-exec",
}

// WellKnown returns the documented behaviour of a plugin, if its name is known.
func WellKnown(name string) (Definition, bool) {
	script, isKnown := wellKnown[name]
	return Definition{Name: name, Generate: script}, isKnown
}

// Like returns a plugin that only runs kustomize or helm, or prints the plain files.
func Like(name, tool string) Definition {
	return Definition{Name: name, Generate: map[string]string{"kustomize": "kustomize build", "helm": helmScript, "directory": "argocd-vault-plugin generate ."}[tool]}
}
