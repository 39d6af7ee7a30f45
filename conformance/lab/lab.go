// Package lab replays scenarios on real controllers, beside a real kube-apiserver, and says what they did.
//
// There is no kubelet. The lab marks claims as bound, workloads as ready and Jobs as complete.
package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gitopsvet/gitopsvet/conformance/outcome"
	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// controller is what the lab must know to drive Argo CD or Flux.
type controller interface {
	// programs returns the programs that must be on PATH, beside those of Kubernetes.
	programs() []string
	// install creates the controller's CRDs and settings.
	install(ctx context.Context, c *cluster) error
	// start starts the controller's programs, and returns their name and version.
	start(ctx context.Context, l *Lab) (string, error)
	// bootstrap does what a person does by hand when the root is new or has changed.
	bootstrap(ctx context.Context, t *Trial, root []object) error
	// announce tells the owners of a new commit, in some order.
	announce(ctx context.Context, t *Trial, order outcome.Order) error
	// wake asks an owner to run now.
	wake(ctx context.Context, c *cluster, owner object) error
	// round has every owner run once more, as it would in time, and waits for that.
	round(ctx context.Context, t *Trial) error
	// read interprets the status of one object.
	read(t *Trial, o object) status
	// ownerKinds returns the kinds that keep the controller busy, parents first.
	ownerKinds() []string
}

var controllers = map[scenario.Controller]controller{scenario.ArgoCD: argoCD{}, scenario.Flux: flux{}}

// Lab is one cluster with one controller. It can replay many scenarios at once, if each has names.
type Lab struct {
	// Versions names the controller and Kubernetes, with their versions.
	Versions string

	name       scenario.Controller
	controller controller
	dir        string
	cluster    *cluster
	git        *httptest.Server
	// life ends when the lab is closed or one of its programs exits.
	life    context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup
	trials  atomic.Int32
}

// Missing returns an error that names the programs which a controller's lab needs and PATH lacks, or nil.
func Missing(name scenario.Controller) error {
	c, known := controllers[name]
	if !known {
		return fmt.Errorf("there is no controller %q", name)
	}
	programs := append([]string{"git", "etcd", "kube-apiserver", "kube-controller-manager", "kubectl"}, c.programs()...)
	missing := slices.DeleteFunc(programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	if len(missing) > 0 {
		return fmt.Errorf("not on PATH: %s", strings.Join(missing, ", "))
	}
	return nil
}

// Start starts a lab. The program must have called Isolate.
func Start(ctx context.Context, name scenario.Controller) (*Lab, error) {
	if err := errors.Join(Missing(name), checkIsolated()); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gitopsvet-lab-")
	if err != nil {
		return nil, err
	}
	l := &Lab{name: name, controller: controllers[name], dir: dir}
	l.life, l.stop = context.WithCancelCause(ctx)
	if err := l.start(l.life); err != nil {
		err = errors.Join(err, context.Cause(l.life))
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Lab) start(ctx context.Context) error {
	for _, folder := range []string{"bin", "git", "home", "tmp"} {
		if err := os.Mkdir(l.path(folder), 0o700); err != nil {
			return err
		}
	}
	var err error
	if l.git, err = serveGit(l.path("git")); err != nil {
		return err
	}
	kubernetes, err := l.startKubernetes(ctx)
	if err != nil {
		return err
	}
	version, err := l.controller.start(ctx, l)
	l.Versions = version + ", Kubernetes " + kubernetes
	return err
}

// Err returns why the lab can replay nothing more, or nil if it can.
func (l *Lab) Err() error { return context.Cause(l.life) }

// Close stops the lab's programs and removes its files.
func (l *Lab) Close() {
	l.stop(errors.New("the lab is closed"))
	l.running.Wait()
	if l.git != nil {
		l.git.Close()
	}
	_ = os.RemoveAll(l.dir)
}

func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the lab must run in a network namespace of its own, and this one has %s", i.Name)
		}
	}
	return nil
}

func (l *Lab) path(name string) string { return filepath.Join(l.dir, name) }

// command returns a command that sees the lab's cluster and files, and nothing of the user's.
func (l *Lab) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = l.dir
	cmd.Env = []string{
		"PATH=" + l.path("bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + l.path("home"), "TMPDIR=" + l.path("tmp"), "KUBECONFIG=" + l.path("admin.kubeconfig"),
		"GOGC=400", "GOMAXPROCS=1", // both save processor time, and the programs are many enough to use several cores
	}
	return cmd
}

// serve runs a program for as long as the lab lives, with its output in NAME.log. If it exits, the lab ends.
func (l *Lab) serve(name, commandLine string, env ...string) error {
	words := strings.Fields(commandLine)
	cmd := l.command(l.life, words[0], words[1:]...)
	cmd.Env = append(cmd.Env, env...)
	log, err := os.Create(l.path(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	l.running.Go(func() {
		err := cmd.Wait()
		output, _ := os.ReadFile(log.Name())
		l.stop(fmt.Errorf("%s exited (%w):\n%s", name, err, output[max(0, len(output)-2000):]))
	})
	return nil
}

var portsTaken atomic.Int32

// newPort returns a port that is free, since the network namespace is ours, and below those that outgoing connections take.
func newPort() int { return 10_000 + int(portsTaken.Add(1))%20_000 }

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// retry calls a function until it succeeds. The limit is long, because a busy machine is slow to start a server.
func retry(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(15 * time.Minute)
	for {
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if stopped := sleep(ctx, 250*time.Millisecond); stopped != nil {
			return errors.Join(err, stopped)
		}
	}
}

func awaitPort(ctx context.Context, port int) error {
	return retry(ctx, func() error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
