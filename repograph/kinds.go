package repograph

import (
	"slices"
	"strings"
)

// Types that several packages ask for.
var (
	ConfigMap = GroupKind{"", "ConfigMap"}
	Secret    = GroupKind{"", "Secret"}
	Namespace = GroupKind{"", "Namespace"}
	Service   = GroupKind{"", "Service"}
	Claim     = GroupKind{"", "PersistentVolumeClaim"}
	Job       = GroupKind{"batch", "Job"}
	CRD       = GroupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}

	StorageClass = GroupKind{"storage.k8s.io", "StorageClass"}
)

// The kinds of owner, and Argo CD's project.
var (
	Kustomization  = GroupKind{"kustomize.toolkit.fluxcd.io", "Kustomization"}
	HelmRelease    = GroupKind{"helm.toolkit.fluxcd.io", "HelmRelease"}
	ResourceSet    = GroupKind{"fluxcd.controlplane.io", "ResourceSet"}
	Application    = GroupKind{"argoproj.io", "Application"}
	ApplicationSet = GroupKind{"argoproj.io", "ApplicationSet"}
	AppProject     = GroupKind{"argoproj.io", "AppProject"}
)

// ParseGroupKind reads Kind or Kind.group.
func ParseGroupKind(text string) GroupKind {
	kind, group, _ := strings.Cut(text, ".")
	return GroupKind{group, kind}
}

// dataKinds hold data themselves: deleting one deletes a volume, a database, a queue or a bucket.
var dataKinds = map[LossKind]map[GroupKind]bool{
	LostVolume: kindSet(`PersistentVolumeClaim PersistentVolume Volume.longhorn.io`),
	LostDatabase: kindSet(`
		Cluster.postgresql.cnpg.io postgresql.acid.zalan.do PostgresCluster.postgres-operator.crunchydata.com
		PerconaPGCluster.pgv2.percona.com PerconaXtraDBCluster.pxc.percona.com PerconaServerMongoDB.psmdb.percona.com
		SGCluster.stackgres.io MariaDB.k8s.mariadb.com InnoDBCluster.mysql.oracle.com
		MongoDBCommunity.mongodbcommunity.mongodb.com CrdbCluster.crdb.cockroachlabs.com
		CassandraDatacenter.cassandra.datastax.com K8ssandraCluster.k8ssandra.io ScyllaCluster.scylla.scylladb.com
		ClickHouseInstallation.clickhouse.altinity.com Elasticsearch.elasticsearch.k8s.elastic.co
		OpenSearchCluster.opensearch.opster.io RedisFailover.databases.spotahome.com
		DBInstance.rds.services.k8s.aws DBCluster.rds.services.k8s.aws Table.dynamodb.services.k8s.aws
		Instance.rds.aws.upbound.io SQLInstance.sql.cnrm.cloud.google.com FlexibleServer.dbforpostgresql.azure.com`),
	LostQueue: kindSet(`
		Kafka.kafka.strimzi.io KafkaNodePool.kafka.strimzi.io KafkaTopic.kafka.strimzi.io RabbitmqCluster.rabbitmq.com`),
	LostBucket: kindSet(`
		ObjectBucketClaim.objectbucket.io Bucket.s3.services.k8s.aws Bucket.s3.aws.upbound.io
		StorageBucket.storage.cnrm.cloud.google.com`),
	LostStore: kindSet(`
		Tenant.minio.min.io StorageAccount.storage.azure.com
		CephCluster.ceph.rook.io CephBlockPool.ceph.rook.io CephFilesystem.ceph.rook.io CephObjectStore.ceph.rook.io`),
}

func kindSet(names string) map[GroupKind]bool {
	kinds := map[GroupKind]bool{}
	for name := range strings.FieldsSeq(names) {
		kinds[ParseGroupKind(name)] = true
	}
	return kinds
}

// containerKinds take data with them, or may.
var containerKinds = []GroupKind{Namespace, CRD, HelmRelease, {"apps", "StatefulSet"}}

// HoldsData reports whether objects of a type are a volume, a database, a queue or a bucket.
func (g *Graph) HoldsData(kind GroupKind) bool { return g.DataIn(kind) != NoLoss }

// DataIn returns what objects of a type hold, or NoLoss.
func (g *Graph) DataIn(kind GroupKind) LossKind {
	for data, kinds := range dataKinds {
		if kinds[kind] {
			return data
		}
	}
	if slices.Contains(g.ExtraStateful, kind) {
		return LostStore
	}
	return NoLoss
}

// Stateful reports whether deleting an object of a type can lose data.
func (g *Graph) Stateful(kind GroupKind) bool {
	return g.HoldsData(kind) || slices.Contains(containerKinds, kind)
}
