package refs

import (
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// maker describes what a controller creates for the objects of one kind.
type maker struct {
	// makes lists the kinds that it can create, so that a question about another kind need not read it. Nil is any.
	makes   kinds
	provide func(*supplier)
}

var (
	secrets            = kinds{secret}
	services           = kinds{Service}
	secretsAndServices = kinds{secret, Service}
	configuration      = kinds{secret, configMap}
	namespaces         = kinds{repograph.Namespace}
)

// makers is the table of what each kind provides besides itself.
var makers = map[repograph.GroupKind]maker{
	secret:      {secrets, copiesOfItself},
	configMap:   {kinds{configMap}, copiesOfItself},
	statefulSet: {kinds{claim}, replicaClaims},
	deployment:  {secrets, ofOnePassword},
	Service: {secrets, annotatedSecret(
		"service.beta.openshift.io/serving-cert-secret-name", "service.alpha.openshift.io/serving-cert-secret-name")},

	externalSecret:        {configuration, ofExternalSecret},
	clusterExternalSecret: {configuration, ofClusterExternalSecret},
	certificate:           {secrets, ofCertificate},
	ingress:               {secrets, issuedSecrets("spec.tls[].secretName")},
	Gateway:               {secretsAndServices, ofGateway},
	envoyProxy:            {services, ofEnvoyProxy},
	issuer:                {secrets, secretsAt("spec.acme.privateKeySecretRef.name")},
	secretProviderClass:   {secrets, secretsAt("spec.secretObjects[].secretName")},

	kind("SealedSecret.bitnami.com"):                       {secrets, ofSealedSecret},
	kind("SopsSecret.isindir.github.com"):                  {secrets, ofSopsSecret},
	kind("OnePasswordItem.onepassword.com"):                {secrets, named(secret, "%")},
	kind("VaultStaticSecret.secrets.hashicorp.com"):        {secrets, ofVaultSecret},
	kind("VaultDynamicSecret.secrets.hashicorp.com"):       {secrets, ofVaultSecret},
	kind("VaultPKISecret.secrets.hashicorp.com"):           {secrets, ofVaultSecret},
	kind("HCPVaultSecretsApp.secrets.hashicorp.com"):       {secrets, ofVaultSecret},
	kind("InfisicalSecret.secrets.infisical.com"):          {configuration, ofInfisicalSecret},
	kind("Bundle.trust.cert-manager.io"):                   {configuration, ofBundle},
	kind("ClusterPolicy.kyverno.io"):                       {nil, ofKyvernoPolicy},
	kind("Policy.kyverno.io"):                              {nil, ofKyvernoPolicy},
	kind("GeneratingPolicy.policies.kyverno.io"):           {nil, ofGeneratingPolicy},
	kind("NamespacedGeneratingPolicy.policies.kyverno.io"): {nil, ofGeneratingPolicy},
	kind("PushSecret.external-secrets.io"):                 {secrets, ofPushSecret},
	kind("Terraform.infra.contrib.fluxcd.io"):              {secrets, secretsAt("spec.writeOutputsToSecret.name")},
	kind("ObjectBucketClaim.objectbucket.io"):              {configuration, both(named(secret, "%"), named(configMap, "%"))},
	kind("ReplicationDestination.volsync.backube"):         {kinds{claim}, ofReplicationDestination},
	postgresCluster:                                       {kinds{secret, Service, claim, ServiceAccount}, ofCloudNativePG},
	kind("Pooler.postgresql.cnpg.io"):                     {services, named(Service, "%")},
	kind("Dragonfly.dragonflydb.io"):                      {services, named(Service, "%")},
	kind("postgresql.acid.zalan.do"):                      {secretsAndServices, ofZalando},
	kind("KafkaUser.kafka.strimzi.io"):                    {secrets, named(secret, "%", unknown.Any+"%")},
	kind("ArtifactGenerator.source.extensions.fluxcd.io"): {kinds{externalArtifact}, ofArtifactGenerator},

	kind("PostgresCluster.postgres-operator.crunchydata.com"): {secretsAndServices, both(
		named(Service, "%-primary", "%-replicas", "%-ha", "%-pods", "%-pgbouncer"),
		ofCrunchyUsers)},
	kind("Kafka.kafka.strimzi.io"): {secretsAndServices, both(
		named(Service, "%-kafka-bootstrap", "%-kafka-brokers", "%-kafka-"+unknown.Any),
		named(secret, "%-cluster-ca-cert", "%-clients-ca-cert", "%-cluster-"+unknown.Any, "%-clients-"+unknown.Any))},

	repograph.HelmRelease: {namespaces, createdNamespace},
	application:           {namespaces, createdNamespace},
}

// anyOtherKind is the maker for the custom kinds that the table lacks, any of which may be Crossplane's.
var anyOtherKind = maker{secrets, func(s *supplier) {
	ref := s.document().at("spec.writeConnectionSecretToRef")
	s.add(secret, ref.text("namespace"), ref.text("name"), Provision{})
}}

func makerOf(kind repograph.GroupKind) maker {
	if isUnknownOperator(kind) {
		return anyOtherKind
	}
	return makers[kind]
}

// named provides objects whose names are patterns, in which % stands for the maker's own name.
func named(kind repograph.GroupKind, patterns ...string) func(*supplier) {
	return func(s *supplier) {
		for _, pattern := range patterns {
			s.add(kind, "", strings.ReplaceAll(pattern, "%", s.object.ID.Name), Provision{})
		}
	}
}

func both(first, second func(*supplier)) func(*supplier) {
	return func(s *supplier) {
		first(s)
		second(s)
	}
}

func secretsAt(path repograph.Path) func(*supplier) {
	return func(s *supplier) {
		for _, name := range s.document().texts(path) {
			s.add(secret, "", name, Provision{})
		}
	}
}

func annotatedSecret(annotations ...string) func(*supplier) {
	return func(s *supplier) {
		for _, annotation := range annotations {
			s.add(secret, "", s.object.Manifest.Annotations[annotation], Provision{})
		}
	}
}
