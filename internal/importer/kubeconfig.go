package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has this provider built in too
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Connection is how to reach one cluster.
type Connection struct {
	// Context is the name of the kubeconfig's context.
	Context   string
	namespace string
	config    *rest.Config
}

// Connect reads a context of a kubeconfig, and contacts nothing. Without a file it looks where kubectl does, but never in
// the repository, and it has no other place to fall back on. Without a context it takes the current one.
func Connect(file, context, repository string) (*Connection, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: file}
	if file == "" {
		var err error
		if rules.Precedence, err = usualKubeconfigs(repository); err != nil {
			return nil, err
		}
	}
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("can't read the kubeconfig: %w", err)
	}
	c := &Connection{Context: cmp.Or(context, kubeconfig.CurrentContext)}
	switch {
	case c.Context == "":
		return nil, errors.New("the kubeconfig has no current context: name one with --context")
	case kubeconfig.Contexts[c.Context] == nil:
		return nil, fmt.Errorf("the kubeconfig has no context %q: `kubectl config get-contexts` lists them", c.Context)
	}
	c.namespace = kubeconfig.Contexts[c.Context].Namespace
	c.config, err = clientcmd.NewNonInteractiveClientConfig(*kubeconfig, c.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("the context %q of the kubeconfig names no server", c.Context)
	} else if err != nil {
		return nil, fmt.Errorf("can't use the context %q of the kubeconfig: %w", c.Context, err)
	}
	c.config.UserAgent, c.config.WarningHandler = "gitopsvet", rest.NoWarnings{}
	c.config.Timeout, c.config.QPS, c.config.Burst = time.Minute, 50, 300
	return c, nil
}

// usualKubeconfigs returns the files of $KUBECONFIG that exist, or else the one in the home directory.
func usualKubeconfigs(repository string) ([]string, error) {
	candidates := filepath.SplitList(os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if len(candidates) == 0 {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("found no kubeconfig: %w", err)
		}
		candidates = []string{filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)}
	}
	var files []string
	for _, file := range candidates {
		if _, err := os.Stat(file); err != nil { //nolint:gosec // The user names these files, as for kubectl.
			continue
		}
		if liesIn(file, repository) {
			return nil, fmt.Errorf("the kubeconfig %s lies in the repository, and a kubeconfig can run programs: "+
				"if it is your own, pass it with --kubeconfig", file)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("found no kubeconfig at %s: pass --kubeconfig FILE, or --from FILE with kubectl's output",
			strings.Join(candidates, " or "))
	}
	return files, nil
}

// liesIn reports whether a file, or what it links to, is below a directory.
func liesIn(file, dir string) bool {
	top, err := os.Stat(dir)
	if err != nil {
		return false
	}
	written, _ := filepath.Abs(file) // the file exists
	linked, _ := filepath.EvalSymlinks(written)
	for _, name := range []string{written, linked} {
		for ; name != filepath.Dir(name); name = filepath.Dir(name) {
			if above, err := os.Stat(filepath.Dir(name)); err == nil && os.SameFile(above, top) {
				return true
			}
		}
	}
	return false
}
