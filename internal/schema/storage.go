package schema

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/gitopsvet/gitopsvet/repograph"
)

const maxDataSize = 1 << 20

func (r *rules) configMap(c *corev1.ConfigMap) {
	size := 0
	for _, key := range sortedKeys(c.Data) {
		r.text(repograph.Path("data").Key(key), key, dataKey)
		size += len(c.Data[key])
	}
	for _, key := range sortedKeys(c.BinaryData) {
		r.text(repograph.Path("binaryData").Key(key), key, dataKey)
		size += len(c.BinaryData[key])
	}
	if size > maxDataSize {
		r.badValue("data", nil, "may take at most 1 MiB")
	}
}

var secretKeys = map[corev1.SecretType][]string{
	corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
	corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
	corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
}

func (r *rules) secret(s *corev1.Secret) {
	keys := map[string]bool{}
	for _, key := range sortedKeys(s.Data) {
		r.text(repograph.Path("data").Key(key), key, dataKey)
		keys[key] = true
	}
	for _, key := range sortedKeys(s.StringData) {
		r.text(repograph.Path("stringData").Key(key), key, dataKey)
		keys[key] = true
	}
	for _, key := range secretKeys[s.Type] {
		if !keys[key] && !r.isUnknownAt("data") && !r.isUnknownAt("stringData") {
			r.missing(repograph.Path("data").Key(key))
		}
	}
}

func (r *rules) accessModes(field repograph.Path, modes []corev1.PersistentVolumeAccessMode) {
	if len(modes) == 0 {
		r.missing(field)
	}
	for at, mode := range each(field, modes) {
		r.oneOf(at, string(*mode), "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
	}
}

func (r *rules) size(field repograph.Path, amounts corev1.ResourceList) {
	if size, isSet := amounts[corev1.ResourceStorage]; !isSet {
		r.missing(field + ".storage")
	} else if size.Sign() <= 0 {
		r.badValue(field+".storage", size.String(), "must be above zero")
	}
}

func (r *rules) claim(field repograph.Path, spec *corev1.PersistentVolumeClaimSpec) {
	r.accessModes(field+".accessModes", spec.AccessModes)
	r.size(field+".resources.requests", spec.Resources.Requests)
	r.text(field+".storageClassName", valueOf(spec.StorageClassName), subdomain)
	choice(r, field+".volumeMode", valueOf(spec.VolumeMode), "Filesystem", "Block")
}

func (r *rules) persistentVolume(spec *corev1.PersistentVolumeSpec) {
	r.accessModes("spec.accessModes", spec.AccessModes)
	r.size("spec.capacity", spec.Capacity)
	r.exactlyOne("spec", spec.PersistentVolumeSource, "a source, such as csi or nfs")
	choice(r, "spec.persistentVolumeReclaimPolicy", spec.PersistentVolumeReclaimPolicy, "Retain", "Delete", "Recycle")
	if spec.Local != nil && spec.NodeAffinity == nil {
		r.missing("spec.nodeAffinity")
	}
}

func (r *rules) storageClass(class *storagev1.StorageClass) {
	r.required("provisioner", class.Provisioner)
	choice(r, "reclaimPolicy", valueOf(class.ReclaimPolicy), "Retain", "Delete")
	choice(r, "volumeBindingMode", valueOf(class.VolumeBindingMode), "Immediate", "WaitForFirstConsumer")
}
