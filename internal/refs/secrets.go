package refs

import (
	"cmp"
	"slices"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// addSecret records a Secret that an operator writes, with the copies that the annotations of its template ask for.
func (s *supplier) addSecret(name string, p Provision, annotations map[string]string) {
	s.add(secret, "", name, p)
	s.addCopies(secret, name, p, annotations)
}

func ofExternalSecret(s *supplier) {
	s.externalSecret(s.object.ID.Name, s.document().at("spec"), nil)
}

func ofClusterExternalSecret(s *supplier) {
	spec := s.document().at("spec")
	listed := spec.texts("namespaces[]")
	selectors := slices.Concat(spec.all("namespaceSelector"), spec.all("namespaceSelectors[]"))
	name := cmp.Or(spec.text("externalSecretName"), s.object.ID.Name)
	s.externalSecret(name, spec.at("externalSecretSpec"), func(n namespace) bool {
		return slices.Contains(listed, n.name) || slices.ContainsFunc(selectors, n.maySatisfy)
	})
}

func (s *supplier) externalSecret(name string, spec field, reaches func(namespace) bool) {
	target := spec.at("target")
	name = cmp.Or(target.text("name"), name)
	p := Provision{Parts: externalSecretKeys(spec), reaches: reaches}
	switch target.text("creationPolicy") {
	case "None":
		return
	case "Merge":
		p.amends = true
	case "CreateOrMerge":
		p.Parts, p.Leftover = nil, Stale
	case "Orphan":
		p.Leftover = Stale
	}
	if other := target.text("manifest.kind"); other != "" && other != secret.Kind {
		p.Parts = nil
		s.add(kindAt(target.at("manifest")), "", name, p)
		return
	}
	annotations := s.object.Manifest.Annotations // the operator hands them on, unless there is a template
	if target.at("template").exists() {
		annotations = target.stringMap("template.metadata.annotations")
	}
	s.addSecret(name, p, annotations)
}

func externalSecretKeys(spec field) []string {
	template := spec.at("target.template")
	written := template.keys("data")
	switch {
	case template.at("templateFrom[]").exists():
		return nil
	case len(written) > 0 && template.text("mergePolicy") != "Merge":
		return written
	case spec.at("dataFrom[]").exists():
		return nil
	}
	return append(written, spec.texts("data[].secretKey")...)
}

func ofSealedSecret(s *supplier) {
	document := s.document()
	annotations := document.stringMap("spec.template.metadata.annotations")
	p := Provision{Parts: document.keys("spec.encryptedData", "spec.template.data")}
	if annotations["sealedsecrets.bitnami.com/patch"] == "true" {
		p.Parts = nil
	}
	s.addSecret(s.object.ID.Name, p, annotations)
}

func ofSopsSecret(s *supplier) {
	for _, template := range s.document().all("spec.secretTemplates[]") {
		p := Provision{Parts: template.keys("data", "stringData")}
		s.addSecret(template.text("name"), p, template.stringMap("annotations"))
	}
}

func ofVaultSecret(s *supplier) {
	destination := s.document().at("spec.destination")
	p := Provision{amends: !destination.isTrue("create")}
	s.addSecret(destination.text("name"), p, destination.stringMap("annotations"))
}

func ofInfisicalSecret(s *supplier) {
	spec := s.document().at("spec")
	for _, ref := range slices.Concat(spec.all("managedKubeSecretReferences[]"), spec.all("managedSecretReference")) {
		s.add(secret, ref.text("secretNamespace"), ref.text("secretName"), Provision{Leftover: infisicalLeftover(ref)})
	}
	for _, ref := range spec.all("managedKubeConfigMapReferences[]") {
		p := Provision{Leftover: infisicalLeftover(ref)}
		s.add(configMap, ref.text("configMapNamespace"), ref.text("configMapName"), p)
	}
}

func infisicalLeftover(ref field) Leftover {
	if ref.text("creationPolicy") == "Owner" {
		return Nothing
	}
	return Stale
}

// ofCertificate provides a Secret that stays, since cert-manager deletes none unless it is told to.
func ofCertificate(s *supplier) {
	spec := s.document().at("spec")
	p := Provision{Parts: []string{"tls.crt", "tls.key", "ca.crt"}, Leftover: Stale}
	if spec.at("keystores").exists() || spec.at("additionalOutputFormats").exists() {
		p.Parts = nil
	}
	s.addSecret(spec.text("secretName"), p, spec.stringMap("secretTemplate.annotations"))
}

// issuedSecrets provides the Secrets that cert-manager creates for an object with an issuer annotation.
func issuedSecrets(path repograph.Path) func(*supplier) {
	return func(s *supplier) {
		annotations := s.object.Manifest.Annotations
		issued := annotations["kubernetes.io/tls-acme"] == "true"
		for _, annotation := range issuerAnnotations {
			issued = issued || annotations[annotation.key] != ""
		}
		if !issued {
			return
		}
		for _, name := range s.document().texts(path) {
			s.add(secret, "", name, Provision{Leftover: Stale})
		}
	}
}

// ofGateway also provides the Service that most implementations name after the Gateway and its class.
func ofGateway(s *supplier) {
	issuedSecrets("spec.listeners[].tls.certificateRefs[].name")(s)
	named(Service, "%-"+s.document().text("spec.gatewayClassName"), "cilium-gateway-%")(s)
}

func ofBundle(s *supplier) {
	target := s.document().at("spec.target")
	selector := target.at("namespaceSelector")
	for _, kind := range configuration {
		key := target.text(map[repograph.GroupKind]repograph.Path{secret: "secret.key", configMap: "configMap.key"}[kind])
		if key == "" {
			continue
		}
		p := Provision{Parts: []string{key}, reaches: func(n namespace) bool { return n.maySatisfy(selector) }}
		for _, format := range target.keys("additionalFormats") {
			p.Parts = append(p.Parts, target.at("additionalFormats").child(format).text("key"))
		}
		s.add(kind, "", s.object.ID.Name, p)
	}
}
