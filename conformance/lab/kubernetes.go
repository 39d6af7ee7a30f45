package lab

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
)

//go:embed manifests/kubernetes.yaml
var kubernetesManifests string

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: lab, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: lab, user: {token: %q}}]
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
current-context: lab
`

// startKubernetes starts a control plane that knows the controller's kinds, and returns its version.
func (l *Lab) startKubernetes(ctx context.Context) (string, error) {
	etcd, peer, port := newPort(), newPort(), newPort()
	if err := l.writeCredentials(port); err != nil {
		return "", err
	}
	err := l.serve("etcd", fmt.Sprintf(`etcd --data-dir etcd --unsafe-no-fsync
		--heartbeat-interval 1000 --election-timeout 10000 --listen-client-urls http://%s
		--advertise-client-urls http://%[1]s --listen-peer-urls http://%s`, loopback(etcd), loopback(peer)))
	if err != nil {
		return "", err
	}
	if err := awaitPort(ctx, etcd); err != nil {
		return "", err
	}
	err = l.serve("kube-apiserver", fmt.Sprintf(`kube-apiserver --etcd-servers http://%s --secure-port %d --cert-dir certs
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none
		--token-auth-file tokens.csv --authorization-mode RBAC --enable-priority-and-fairness=false
		--service-account-issuer https://127.0.0.1 --service-account-key-file accounts.key
		--service-account-signing-key-file accounts.key
		--service-cluster-ip-range 10.96.0.0/16 --disable-admission-plugins ServiceAccount`, loopback(etcd), port))
	if err != nil {
		return "", err
	}
	err = retry(ctx, func() (err error) {
		l.cluster, err = connect(ctx, l.path("admin.kubeconfig"))
		return err
	})
	if err != nil {
		return "", err
	}
	if err := errors.Join(l.cluster.applyText(ctx, kubernetesManifests), l.controller.install(ctx, l.cluster)); err != nil {
		return "", err
	}
	// It starts after the CRDs exist, since the garbage collector looks for new kinds only twice a minute.
	err = l.serve("kube-controller-manager", `kube-controller-manager --kubeconfig admin.kubeconfig
		--secure-port 0 --leader-elect=false
		--controllers namespace,garbagecollector,pvc-protection,pv-protection,ttl-after-finished,clusterrole-aggregation
		--kube-api-qps 500 --kube-api-burst 1000`)
	if err != nil {
		return "", err
	}
	if err := l.cluster.watch(ctx, usualKinds...); err != nil {
		return "", err
	}
	version, err := l.cluster.discovery.ServerVersion()
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(version.GitVersion, "v"), nil
}

// writeCredentials writes the key for service accounts, and a kubeconfig each for an administrator and for a reader.
func (l *Lab) writeCredentials(port int) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return err
	}
	admin, reader, authority := rand.Text(), rand.Text(), l.path("certs/apiserver.crt")
	for name, content := range map[string]string{
		"accounts.key":      string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})),
		"tokens.csv":        admin + ",admin,admin,system:masters\n" + reader + ",reader,reader\n",
		"admin.kubeconfig":  fmt.Sprintf(kubeconfig, "https://"+loopback(port), authority, admin),
		"reader.kubeconfig": fmt.Sprintf(kubeconfig, "https://"+loopback(port), authority, reader),
	} {
		if err := os.WriteFile(l.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
