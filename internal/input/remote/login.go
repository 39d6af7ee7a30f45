package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"
)

// login is what helm repo add recorded for a chart repository.
type login struct {
	address            *url.URL
	username, password string
	transports         transports
}

func (l *login) isFor(address *url.URL) bool {
	return address.Scheme == l.address.Scheme && strings.EqualFold(address.Host, l.address.Host)
}

// helmRepository is an entry of Helm's repositories.yaml.
type helmRepository struct {
	URL                   string `json:"url"`
	Username              string `json:"username"`
	Password              string `json:"password"`
	CertFile              string `json:"certFile"`
	KeyFile               string `json:"keyFile"`
	CAFile                string `json:"caFile"`
	InsecureSkipTLSVerify bool   `json:"insecure_skip_tls_verify"`
}

// repositoryLogin finds a repository in the user's Helm settings, or returns nil.
//
//nolint:nilnil // most repositories need no login
func (f *Fetcher) repositoryLogin(address *url.URL) (*login, error) {
	name := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(name) //nolint:gosec // a path from the user's own settings
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var settings struct {
		Repositories []helmRepository `json:"repositories"`
	}
	if err != nil || yaml.Unmarshal(data, &settings) != nil {
		return nil, fmt.Errorf("%s can't be read", name) // the cause may quote a password
	}
	for _, entry := range settings.Repositories {
		if strings.TrimRight(entry.URL, "/") != address.String() {
			continue
		}
		security, err := tlsSettings(entry)
		return &login{address: address, username: entry.Username, password: entry.Password, transports: f.newTransports(security)}, err
	}
	return nil, nil
}

func tlsSettings(entry helmRepository) (*tls.Config, error) {
	settings := &tls.Config{InsecureSkipVerify: entry.InsecureSkipTLSVerify} //nolint:gosec // the user's own choice
	if entry.CAFile != "" {
		authorities, err := os.ReadFile(entry.CAFile)
		if err != nil {
			return nil, err
		}
		settings.RootCAs = x509.NewCertPool()
		settings.RootCAs.AppendCertsFromPEM(authorities)
	}
	if entry.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(entry.CertFile, entry.KeyFile)
		if err != nil {
			return nil, err
		}
		settings.Certificates = []tls.Certificate{certificate}
	}
	return settings, nil
}

// registryLogin looks a registry up where helm registry login writes, and then where docker login does.
func registryLogin(ctx context.Context, host string) (auth.Credential, error) {
	name := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry/config.json"))
	helm, err := credentials.NewStore(name, credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("%s can't be read", name)
	}
	var store credentials.Store = helm
	if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		store = credentials.NewStoreWithFallbacks(helm, docker)
	}
	// A credential helper that is not installed must not keep out a public chart.
	credential, _ := credentials.Credential(store)(ctx, host)
	return credential, nil
}
