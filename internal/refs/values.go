package refs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// usualKeys are the keys under which charts and operators take a name, as Kubernetes' own kinds do.
var usualKeys = map[string]reference{
	"secretRef":        {to: kinds{secret}},
	"secretKeyRef":     {to: kinds{secret}, parts: oneKey},
	"secretName":       {to: kinds{secret}, need: Expected},
	"secret":           {to: kinds{secret}, name: "secretName"},
	"envFromSecret":    {to: kinds{secret}},
	"envFromSecrets":   {to: kinds{secret}},
	"imagePullSecrets": {to: kinds{secret}, need: Expected},
	"configMapRef":     {to: kinds{configMap}},
	"configMapKeyRef":  {to: kinds{configMap}, parts: oneKey},
	"configMap":        {to: kinds{configMap}},
	"claimName":        {to: kinds{claim}},
	"parentRefs":       {to: kinds{Gateway}, parts: []repograph.Path{"sectionName"}},
	"storageClass":     {to: kinds{storageClass}, need: Expected},
	"storageClassName": {to: kinds{storageClass}, need: Expected},
}

// existingKey matches keys such as existingSecret and existingClaimName, which say that the chart creates no such object.
var existingKey = regexp.MustCompile(`(?i)existing\w*?(secret|configmap|claim)(name)?$`)

// volumeKinds are the kinds that existingKey names, and that a volume's type does in library charts.
var volumeKinds = map[string]repograph.GroupKind{"secret": secret, "configmap": configMap, "claim": claim}

func (c *collector) values(owner *repograph.Owner) {
	c.release = c.index.ReleaseNames(owner)[0]
	for _, values := range c.index.inlineValues(owner) {
		c.usualNames(values, Use{Form: Convention})
	}
	c.layeredNames(owner)
}

// customKind searches a kind that the table lacks. Its operator may not need what it names.
func (c *collector) customKind(document field) {
	// These hold patterns or templates of other objects.
	kind := c.object.ID.Kind
	if strings.Contains(kind, "Template") || strings.HasPrefix(kind, "Composite") || strings.HasPrefix(kind, "Composition") || strings.HasSuffix(c.object.ID.Group, "kyverno.io") {
		return
	}
	c.usualNames(document.at("spec"), Use{Form: Convention, Need: Expected})
}

func (c *collector) usualNames(start field, prototype Use) {
	start.walk("", func(key string, value field) bool {
		if value.text("enabled") == "false" || value.at("apiVersion").exists() && value.at("metadata").exists() {
			return false // a feature that is off, or a whole manifest with a namespace of its own
		}
		if slices.ContainsFunc(value.keys("annotations"), func(name string) bool { return strings.HasPrefix(name, "cert-manager.io/") }) {
			return false // an Ingress whose Secret cert-manager creates
		}
		if !strings.HasSuffix(strings.ToLower(key), "dnsnames") {
			c.hosts(value, true)
		}
		use := prototype
		use.MayCreate = true
		if found := existingKey.FindStringSubmatch(key); found != nil && isName(value) {
			use.MayCreate = false
			c.reference(value, reference{to: kinds{volumeKinds[strings.ToLower(found[1])]}}, use)
			return false
		}
		if usual, isUsual := usualKeys[key]; isUsual && isReference(key, value) {
			c.reference(value, usual, use)
			return false
		}
		if kind, isVolume := volumeKinds[strings.ToLower(value.text("type"))]; isVolume && kind != claim {
			c.reference(value, reference{to: kinds{kind}}, use)
		}
		return true
	})
}

func isName(value field) bool {
	_, isString := value.value.(string)
	return isString || value.at("name").exists()
}

// isReference tells a name from a setting under the same key, which may be a password or describe what to create.
func isReference(key string, value field) bool {
	switch key {
	case "secret":
		return value.at("secretName").exists() && !value.isTrue("create")
	case "configMap":
		return value.at("name").exists() && !value.isTrue("create")
	}
	return isName(value)
}

// valuesOf returns the Helm values in an owner's manifest and, for a chart that could not be rendered, those in its files.
func (x *Index) valuesOf(owner *repograph.Owner) []field {
	values := x.inlineValues(owner)
	for _, layered := range x.layeredValuesOf(owner) {
		values = append(values, layered.merged)
	}
	return values
}

// inlineValues returns the Helm values that are written in an owner's manifest.
func (x *Index) inlineValues(owner *repograph.Owner) []field {
	document := x.document(owner.Object)
	if owner.ID.GroupKind() == repograph.HelmRelease {
		return document.all("spec.values")
	}
	var values []field
	for _, helm := range helmOptions(document) {
		if object := helm.at("valuesObject"); object.exists() {
			values = append(values, object)
		} else if text := helm.at("values"); text.exists() {
			parsed := field{path: text.path, embedded: true}
			if yaml.Unmarshal([]byte(text.String()), &parsed.value) == nil {
				values = append(values, parsed)
			}
		}
		for _, parameter := range helm.all("parameters[]") {
			setting := parameter.child("value")
			for _, key := range slices.Backward(strings.Split(parameter.text("name"), ".")) {
				setting.value, setting.embedded = map[string]any{key: setting.value}, true
			}
			values = append(values, setting)
		}
	}
	return values
}

func helmOptions(application field) []field {
	return slices.Concat(application.all("spec.source.helm"), application.all("spec.sources[].helm"))
}

// ReleaseNames returns the names after which an owner's chart may name objects, that of the Helm release first.
// The caller must not change the list.
func (x *Index) ReleaseNames(owner *repograph.Owner) []string {
	if names, known := x.releaseNames[owner]; known {
		return names
	}
	document := x.document(owner.Object)
	release := cmp.Or(document.texts("spec.releaseName", "spec.source.helm.releaseName", "spec.sources[].helm.releaseName")...)
	if target := document.text("spec.targetNamespace"); target != "" && owner.ID.GroupKind() == repograph.HelmRelease {
		release = cmp.Or(release, target+"-"+owner.ID.Name)
	}
	names := []string{cmp.Or(release, owner.ID.Name), owner.ID.Name}
	for _, values := range x.valuesOf(owner) {
		names = append(names, values.texts("fullnameOverride", "nameOverride", "global.fullnameOverride")...)
	}
	for _, gap := range owner.Gaps {
		if gap.Remote != nil {
			names = append(names, gap.Remote.Name)
		}
	}
	x.releaseNames[owner] = slices.Clip(names)
	return x.releaseNames[owner]
}

var releaseAction = regexp.MustCompile(`\{\{-?\s*\$?\.Release\.(Name|Namespace)\s*-?\}\}`)

// withRelease fills in the two template actions that charts commonly accept in a value.
func (c *collector) withRelease(text string) string {
	if c.release == "" || !strings.Contains(text, "{{") {
		return text
	}
	return releaseAction.ReplaceAllStringFunc(text, func(action string) string {
		if strings.Contains(action, "Namespace") {
			return c.place.Namespace
		}
		return c.release
	})
}

// AsksForStorage reports whether the values in an owner's manifest turn persistence on, with no existing claim.
func (x *Index) AsksForStorage(owner *repograph.Owner) bool {
	return x.valuesContain(owner, func(key string, value field) bool {
		return strings.HasPrefix(strings.ToLower(key), "persisten") && value.isTrue("enabled") && value.text("existingClaim") == ""
	})
}
