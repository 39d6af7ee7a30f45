package refs

import (
	"cmp"
	"encoding/json"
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
	if annotations["sealedsecrets.bitnami.com/skip-set-owner-references"] == "true" {
		p.Leftover = Stale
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
			s.addSecret(name, Provision{Leftover: Stale}, templateAnnotations(s.object.Manifest))
		}
	}
}

// templateAnnotations returns those that cert-manager puts on a Secret that it issues for an Ingress or a Gateway.
func templateAnnotations(holder *repograph.Manifest) map[string]string {
	var template struct{ Annotations map[string]string }
	_ = json.Unmarshal([]byte(holder.Annotations["cert-manager.io/secret-template"]), &template) // most have none
	return template.Annotations
}

// ofOnePassword provides the Secret that a Deployment asks for, in its own annotations or else in those of its pods.
func ofOnePassword(s *supplier) {
	const annotation = "operator.1password.io/item-name"
	ofPods := s.document().at("spec.template.metadata.annotations").child(annotation)
	s.add(secret, "", cmp.Or(s.object.Manifest.Annotations[annotation], ofPods.String()), Provision{})
}

// ofPushSecret provides what it writes through a store whose provider is Kubernetes itself.
func ofPushSecret(s *supplier) {
	spec := s.document().at("spec")
	p := Provision{Leftover: Stale}
	if spec.text("deletionPolicy") == "Delete" {
		p.Leftover = Nothing
	}
	for _, ref := range spec.all("secretStoreRefs[]") {
		id := secretStore.Named(s.object.ID.Cluster, s.object.ID.Namespace, ref.text("name"))
		if ref.text("kind") == clusterSecretStore.Kind {
			id = clusterSecretStore.Named(s.object.ID.Cluster, "", id.Name)
		}
		store := s.index.graph.Object(id)
		if store == nil {
			continue
		}
		provider := s.index.document(store).at("spec.provider.kubernetes")
		if !provider.exists() {
			continue
		}
		for _, data := range spec.all("data[]") {
			namespace := cmp.Or(data.text("metadata.spec.remoteNamespace"), provider.text("remoteNamespace"), "default")
			s.add(secret, namespace, data.text("match.remoteRef.remoteKey"), p)
		}
	}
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
