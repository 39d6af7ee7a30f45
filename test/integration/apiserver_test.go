//go:build unix

package integration_test

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	neturl "net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// apiServer is a real kube-apiserver and its etcd, on loopback.
type apiServer struct {
	t      *testing.T
	url    string
	client *http.Client
	// certificate is the file of the server's own.
	certificate string
	// paths has the collection of each apiVersion and kind.
	paths map[string]string
}

// userTokens are those of two users who have no rights until a test gives them some.
const userTokens = "reader-token,reader,reader\ntenant-token,tenant,tenant\n"

func startAPIServer(t *testing.T) *apiServer {
	t.Helper()
	dir, etcd, peer, port := t.TempDir(), freePort(t), freePort(t), freePort(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "sa.key"), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte(password+",admin,admin,system:masters\n"+userTokens), 0o600))
	start := func(program, arguments string) {
		cmd := exec.CommandContext(t.Context(), need(t, program), strings.Fields(arguments)...)
		cmd.Dir = dir
		check(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	start("etcd", fmt.Sprintf(`--data-dir data --unsafe-no-fsync --listen-client-urls http://127.0.0.1:%d --advertise-client-urls http://127.0.0.1:%[1]d
		--listen-peer-urls http://127.0.0.1:%d`, etcd, peer))
	start("kube-apiserver", fmt.Sprintf(`--etcd-servers http://127.0.0.1:%d --secure-port %d --cert-dir certs --bind-address 127.0.0.1
		--advertise-address 127.0.0.1 --endpoint-reconciler-type none --token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged
		--service-account-issuer https://127.0.0.1 --service-account-key-file sa.key --service-account-signing-key-file sa.key
		--service-cluster-ip-range 10.0.0.0/16 --disable-admission-plugins ServiceAccount,Priority,RuntimeClass`, etcd, port))
	s := &apiServer{t: t, url: fmt.Sprintf("https://127.0.0.1:%d", port), paths: map[string]string{}}
	s.certificate = filepath.Join(dir, "certs", "apiserver.crt")
	s.waitFor("the API server", func() bool {
		certificate, _ := os.ReadFile(s.certificate)
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM(certificate)
		s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
		status, _ := s.send("GET", "/api/v1/namespaces/default", "", nil)
		readiness, _ := s.send("GET", "/readyz", "", nil)
		return status == http.StatusOK && readiness == http.StatusOK
	})
	return s
}

func (s *apiServer) waitFor(what string, isReady func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !isReady(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal(what + " is not ready")
		}
	}
}

func (s *apiServer) send(method, path, contentType string, body []byte) (status int, answer []byte) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, bytes.NewReader(body))
	check(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + password}, "Content-Type": {contentType}}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer response.Body.Close()
	answer, _ = io.ReadAll(response.Body)
	return response.StatusCode, answer
}

// collection returns the path to which objects of a manifest's kind go, or "" if the server has none.
func (s *apiServer) collection(m *repograph.Manifest) string {
	key, prefix := m.APIVersion+" "+m.Kind, "/apis/"+m.APIVersion
	if m.APIVersion == "v1" {
		prefix = "/api/v1"
	}
	if s.paths[key] == "" {
		var list struct {
			Resources []struct {
				Name, Kind string
				Namespaced bool
			}
		}
		_, answer := s.send("GET", prefix, "", nil)
		_ = json.Unmarshal(answer, &list)
		for _, resource := range list.Resources {
			if resource.Kind == m.Kind && !strings.Contains(resource.Name, "/") {
				s.paths[key] = prefix + map[bool]string{true: "/namespaces/default"}[resource.Namespaced] + "/" + resource.Name
			}
		}
	}
	return s.paths[key]
}

func (s *apiServer) define(crd *repograph.Manifest) {
	if status, answer := s.send("POST", s.collection(crd), "application/json", crd.JSON); status != http.StatusCreated && status != http.StatusConflict {
		s.t.Logf("CRD %s: %s", crd.Name, answer)
	}
}

// refusal returns why the server refuses a new object, or "".
func (s *apiServer) refusal(m *repograph.Manifest, method repograph.ApplyMethod) string {
	verb, path, contentType := "POST", s.collection(m)+"?dryRun=All", "application/json"
	if method == repograph.ServerSideApply && m.Name != "" {
		verb, path, contentType = "PATCH", s.collection(m)+"/"+neturl.PathEscape(m.Name)+"?dryRun=All&fieldManager=test", "application/apply-patch+yaml"
	}
	status, answer := s.send(verb, path, contentType, m.JSON)
	if status == http.StatusCreated || status == http.StatusOK {
		return ""
	}
	var failure struct{ Message string }
	_ = json.Unmarshal(answer, &failure)
	return fmt.Sprintf("%d %.300s", status, failure.Message)
}
