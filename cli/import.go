package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/gitopsvet/gitopsvet/internal/importer"
	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/output/survey"
	"github.com/gitopsvet/gitopsvet/internal/vet"
)

// importFlags say which cluster to read, and what to call it.
type importFlags struct {
	name, context, kubeconfig, from string
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import [DIR]",
		Short: "Record what a cluster knows and git does not, in a file to commit",
		Long: `Reads a cluster once, and writes .gitopsvet/clusters/NAME.yaml. Checks stay offline, and take from that file
the roots, projects, clusters, plugins, versions and schemas that they would otherwise guess.
It only gets and lists. It records no value of a Secret, and no other credential.

It reads Namespaces, StorageClasses, ConfigMaps, Secrets, Deployments and CRDs; Argo CD's Applications,
ApplicationSets and AppProjects; and Flux's Kustomizations, HelmReleases, ResourceSets and sources.`,
		Example: `  gitopsvet import --context prod
  kubectl get -A -o yaml ns,sc,cm,secret,deploy,crd,app,appset,appproject | gitopsvet import --name prod --from -`,
		Args: oneDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("from") && flags.from == "" {
				return errors.New("--from is empty: name a file, or - for stdin")
			}
			return a.runImport(cmd, append(args, ".")[0], flags)
		},
	}
	cmd.Flags().StringVar(&flags.name, "name", "", "the `NAME` of the file (default: that of the context, or \"default\" with --from)")
	cmd.Flags().StringVar(&flags.context, "context", "", "the kubeconfig's context `NAME` (default: the current one)")
	cmd.Flags().StringVar(&flags.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default: $KUBECONFIG, or ~/.kube/config)")
	cmd.Flags().StringVar(&flags.from, "from", "", "read what kubectl get -o yaml has written to `FILE`, or - for stdin, and no cluster")
	cmd.MarkFlagsMutuallyExclusive("from", "context")
	cmd.MarkFlagsMutuallyExclusive("from", "kubeconfig")
	return cmd
}

func (a *app) runImport(cmd *cobra.Command, dir string, flags importFlags) error {
	if _, err := imports.PathOf(flags.name); err != nil && cmd.Flags().Changed("name") {
		return fmt.Errorf("--name: %w", err)
	}
	top, urls, err := vet.Identify(cmd.Context(), dir, a.rules)
	if err != nil {
		return err
	}
	var snapshot *importer.Snapshot
	defaultName := "default"
	switch flags.from {
	case "":
		snapshot, defaultName, err = readCluster(cmd.Context(), flags, top)
	case "-":
		snapshot, err = importer.ReadSaved("stdin", cmd.InOrStdin())
	default:
		snapshot, err = readSavedFile(flags.from)
	}
	if err != nil {
		return err
	}
	name, err := imports.PathOf(cmp.Or(flags.name, defaultName))
	if err != nil {
		return fmt.Errorf("pass --name: the context's name %w", err)
	}
	file, withoutSchemas := snapshot.Record(urls, time.Now())
	changed, err := file.Write(top, name)
	if err != nil {
		return fmt.Errorf("can't write %s: %w", name, err)
	}
	summary := survey.Imported{Path: name, File: file, Changed: changed, WithoutSchemas: withoutSchemas}
	if flags.from != "" {
		summary.NotSaved = snapshot.Lacking()
	}
	_, err = fmt.Fprint(a.stdout, summary.Text())
	return err
}

func readSavedFile(name string) (*importer.Snapshot, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	defer file.Close()
	return importer.ReadSaved(name, file)
}

var notInFileName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// readCluster also returns a name for the cluster. That of arn:aws:eks:...:cluster/prod is prod.
func readCluster(ctx context.Context, flags importFlags, top string) (_ *importer.Snapshot, name string, _ error) {
	// Logging in may take the user's own programs, and their prompts. Nothing is rendered meanwhile.
	unconfine()
	defer confine()
	klog.SetLogger(klog.Logger{}) // the client would print each error that it returns
	connection, err := importer.Connect(flags.kubeconfig, flags.context, top)
	if err != nil {
		return nil, "", err
	}
	snapshot, err := connection.Read(ctx)
	return snapshot, strings.Trim(notInFileName.ReplaceAllString(path.Base(connection.Context), "-"), "._-"), err
}
