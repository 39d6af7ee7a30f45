package refs

import (
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/unknown"
)

var postgresKeys = strings.Fields(
	"username user password dbname host port pgpass uri jdbc-uri fqdn-uri fqdn-jdbc-uri")

func ofCloudNativePG(s *supplier) {
	spec, name := s.document().at("spec"), s.object.ID.Name
	annotations := spec.stringMap("inheritedMetadata.annotations")
	named(Service, "%-rw", "%-ro", "%-r", "%-any")(s)
	named(ServiceAccount, "%")(s)
	for _, additional := range spec.texts("managed.services.additional[].serviceTemplate.metadata.name") {
		s.add(Service, "", additional, Provision{})
	}
	for _, suffix := range []string{"-ca", "-server", "-replication"} {
		s.addSecret(name+suffix, Provision{}, annotations)
	}
	supplied := spec.texts(
		"bootstrap.initdb.secret.name", "bootstrap.recovery.secret.name", "bootstrap.pg_basebackup.secret.name")
	if len(supplied) == 0 {
		s.addSecret(name+"-app", Provision{Parts: postgresKeys}, annotations)
	}
	if spec.isTrue("enableSuperuserAccess") && spec.text("superuserSecret.name") == "" {
		s.addSecret(name+"-superuser", Provision{Parts: postgresKeys}, annotations)
	}
}

// ofZalando provides a Secret for each user. The operator's configuration may change the end of its name.
func ofZalando(s *supplier) {
	named(Service, "%", "%-repl", "%-pooler", "%-pooler-repl")(s)
	spec := s.document().at("spec")
	for _, user := range append(spec.keys("users"), "postgres", "standby") {
		user = strings.ReplaceAll(user, "_", "-")
		named(secret, user+".%.credentials.postgresql.acid.zalan.do", user+".%."+unknown.Any)(s)
		// A user that is written as namespace.name gets its Secret in that namespace.
		if namespace, _, qualified := strings.Cut(user, "."); qualified {
			s.add(secret, namespace, user+"."+s.object.ID.Name+"."+unknown.Any, Provision{})
		}
	}
	if spec.at("preparedDatabases").exists() {
		named(secret, unknown.Any+".%.credentials"+unknown.Any)(s)
	}
}

func ofCrunchyUsers(s *supplier) {
	users := s.document().texts("spec.users[].name")
	if len(users) == 0 {
		users = []string{s.object.ID.Name}
	}
	for _, user := range users {
		named(secret, "%-pguser-"+user)(s)
	}
	named(secret, "%-cluster-cert", "%-replication-cert", "%-monitoring", "%-pgbouncer")(s)
}

// ofReplicationDestination provides the PersistentVolumeClaim that VolSync restores into, unless it is given one.
func ofReplicationDestination(s *supplier) {
	isGiven := func(key string, _ field) bool { return key == "destinationPVC" }
	if !s.document().at("spec").contains(isGiven) {
		named(claim, "volsync-%-dest", "volsync-%-dst")(s)
	}
}
