package lab

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

// serveLeanAPI serves the API server on loopback, with no credentials and with smaller OpenAPI v3 documents.
//
// For each object that Argo CD applies, kubectl's library parses a whole such document, only to learn whether the server
// validates fields. That took a third of a trial's processor time.
func serveLeanAPI(config *rest.Config) (*httptest.Server, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	isDocument := func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/openapi/v3/") }
	return httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if isDocument(r.In) {
				r.Out.Header.Del("Accept-Encoding")
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if !isDocument(response.Request) || response.StatusCode != http.StatusOK {
				return nil
			}
			defer response.Body.Close()
			lean, err := onlyPatchParameters(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(lean))
			response.Header.Del("Content-Length")
			return err
		},
	}), nil
}

// onlyPatchParameters keeps those parts of an OpenAPI v3 document that say which parameters a patch of each kind takes.
func onlyPatchParameters(document io.Reader) ([]byte, error) {
	var lean struct {
		OpenAPI string `json:"openapi"`
		Paths   map[string]struct {
			Patch *struct {
				Kind       json.RawMessage `json:"x-kubernetes-group-version-kind"`
				Parameters []struct {
					Name string `json:"name"`
					In   string `json:"in"`
				} `json:"parameters"`
			} `json:"patch,omitempty"`
		} `json:"paths"`
	}
	if err := json.NewDecoder(document).Decode(&lean); err != nil {
		return nil, err
	}
	return json.Marshal(lean)
}
