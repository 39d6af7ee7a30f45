// Package vet joins the stages: it opens the revisions, reads the policy, loads the change and runs the rules.
package vet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gitopsvet/gitopsvet/internal/argocd"
	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/discover"
	"github.com/gitopsvet/gitopsvet/internal/flux"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/input/imports"
	"github.com/gitopsvet/gitopsvet/internal/input/remote"
	"github.com/gitopsvet/gitopsvet/internal/input/revisions"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/load"
	"github.com/gitopsvet/gitopsvet/internal/mention"
	"github.com/gitopsvet/gitopsvet/internal/render/memo"
	"github.com/gitopsvet/gitopsvet/internal/walk"
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// ErrNoOwner means that there is nothing to render: no root, and for a change not even a manifest.
var ErrNoOwner = errors.New("found no Flux Kustomization or Argo CD Application to start from: " +
	"run it in a GitOps repository, or name what is applied with --root flux:PATH or --root argo:PATH")

// Options say what to check, and by which policy.
type Options struct {
	revisions.Request
	Rules []*lint.Analyzer
	// ConfigFile replaces the repository's own config.
	ConfigFile string
	Roots      []controller.DeclaredRoot
	// With holds the directories of clones of other repositories.
	With []string
	// Allow holds waivers, each as RULE SUBJECT reason.
	Allow          []string
	PolicyFromBase bool
	// MessageFile holds the message of the commit that is being made, for a commit-msg hook.
	MessageFile string
	// CacheDir holds the downloads, and the builds unless NoCache is set. If it is empty, there are neither.
	CacheDir string
	NoCache  bool
	// Program identifies this build of the program, so that it ignores the builds that another one cached.
	Program string
	// Download is nil for a run that stays offline.
	Download Download
	// Rendering is called when a render starts, with a function that counts the builds that have run since.
	// What it returns is called when the render ends. It may be nil.
	Rendering func(builds func() int64) (done func())
	// Log hears what is found and built. It may be nil.
	Log *slog.Logger
}

// Session is one pair of revisions, ready to be rendered.
type Session struct {
	Pair   *revisions.Pair
	Config config.Config
	// Remotes is what fetch has downloaded, or nil.
	Remotes *remote.Store
	// isReplay is set when the config is not that of the revisions.
	isReplay bool
	// beforeBase is that of load.Loader.
	beforeBase []*tree.Tree

	// imports are for a change, and importsAtHead for a command that reads head alone.
	imports       importSet
	importsAtHead []*repograph.Import

	*shared
}

// shared is what the sessions of one repository have in common.
type shared struct {
	options     Options
	controllers []controller.Controller
	builds      *memo.Cache
	mentions    *mention.Cache
	allowed     []check.Waiver
	others      []otherRepository
}

// Open chooses the revisions and reads the config. Its errors give the cause and the remedy.
func Open(ctx context.Context, options Options) (*Session, error) {
	if err := check.Validate(options.Rules); err != nil {
		return nil, err
	}
	s := &Session{shared: &shared{
		options: options, controllers: []controller.Controller{flux.New(), argocd.New()},
		builds: &memo.Cache{Log: options.Log}, mentions: &mention.Cache{},
	}}
	if options.CacheDir != "" {
		s.Remotes = remote.NewStore(options.CacheDir)
		if options.Download != nil {
			s.Remotes.HideRerouted()
		}
	}
	if options.CacheDir != "" && !options.NoCache {
		s.builds.Disk = memo.NewDisk(filepath.Join(options.CacheDir, "builds"), options.Program)
		s.builds.Repository, _ = filepath.Abs(options.Dir) // it only spreads the entries
	}
	request := options.Request
	request.Followed = s.followedRefs
	var err error
	if s.Pair, err = revisions.Choose(ctx, request); err != nil {
		return nil, err
	}
	if s.Config, err = s.readConfig(); err == nil {
		err = cmp.Or(s.readAllowed(), s.readMessage(), s.checkRoots(), s.readImports(), s.openOthers(ctx))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close releases the repository.
func (s *Session) Close() {
	s.Pair.Close()
	s.builds.Close()
	for _, other := range s.others {
		other.Close()
	}
}

// Rules returns the program's rules and the config's house rules.
func (s *Session) Rules() []*lint.Analyzer { return slices.Concat(s.options.Rules, s.Config.Checks) }

func (s *Session) readAllowed() error {
	for _, text := range s.options.Allow {
		waiver, err := check.ParseWaiver(text, namesOf(s.Rules()))
		if err != nil {
			return err
		}
		s.allowed = append(s.allowed, waiver)
	}
	return nil
}

// readMessage adds the message of the commit that is being made to those of the change.
func (s *Session) readMessage() error {
	if s.options.MessageFile == "" {
		return nil
	}
	data, err := os.ReadFile(s.options.MessageFile)
	if err != nil {
		return fmt.Errorf("--message: %w", err)
	}
	message, _, _ := strings.Cut(string(data), "------------------------ >8 ------------------------") // git drops the rest
	s.Pair.Messages = append(s.Pair.Messages, message)
	return nil
}

func (s *shared) parseConfig(name string, data []byte) (config.Config, error) {
	withOptions := slices.DeleteFunc(slices.Clone(s.options.Rules), func(rule *lint.Analyzer) bool { return !rule.TakesOptions })
	return config.Parse(name, data, namesOf(s.options.Rules), namesOf(withOptions)...)
}

func namesOf(rules []*lint.Analyzer) []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.Name
	}
	return names
}

func (s *Session) readConfig() (config.Config, error) {
	if name := s.options.ConfigFile; name != "" {
		data, err := os.ReadFile(name)
		if err != nil {
			return config.Config{}, fmt.Errorf("--config: %w", err)
		}
		return s.parseConfig(name, data)
	}
	if s.options.PolicyFromBase {
		return s.configIn(s.Pair.Base)
	}
	return s.configIn(s.Pair.Head)
}

func (s *shared) configIn(files *tree.Tree) (config.Config, error) {
	data, err := tree.NewView(files, nil).ReadFile(config.FileName)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return config.Config{}, nil
	case err != nil:
		return config.Config{}, err
	}
	return s.parseConfig(config.FileName, data)
}

func (s *Session) declaredRoots() []controller.DeclaredRoot {
	return slices.Concat(s.options.Roots, s.Config.Roots)
}

func (s *Session) checkRoots() error {
	for _, root := range s.declaredRoots() {
		place := ""
		if root.Place != "" {
			place = root.Place + ": "
		}
		if dir, _ := tree.Join(".", root.Path); root.Path != "" && !s.Pair.Base.Exists(dir) && !s.Pair.Head.Exists(dir) {
			return fmt.Errorf("%sthe root %s is in neither revision: give its path from the top of the repository", place, root.Path)
		}
		for _, file := range root.ValueFiles {
			name, _ := tree.Join(cmp.Or(root.Path, "."), file)
			if path.IsAbs(file) {
				name = path.Clean(file[1:])
			}
			if !strings.ContainsAny(file, "*:") && !s.Pair.Base.Exists(name) && !s.Pair.Head.Exists(name) {
				return fmt.Errorf("%sthe values file %s is in neither revision: give its path from the chart, or from the top for a remote one", place, name)
			}
		}
	}
	return nil
}

func (s *shared) followedRefs(head *tree.Tree, urls []string) []string {
	settings, _ := s.configIn(head) // Open reports a bad config
	repo := &controller.Repo{URLs: slices.Concat(urls, settings.Repos), Excluded: isExcluded(settings), Skips: discover.Skips, Cache: s.builds}
	repo.Imports, _ = imports.LoadAll(head) // and a bad import
	rev := &controller.Revision{Files: head, Repo: repo}
	return discover.FollowedRefs(s.controllers, rev)
}

func (s *Session) loader() *load.Loader {
	repo := &controller.Repo{
		URLs: slices.Concat(s.Pair.URLs, s.Config.Repos), Branch: s.Pair.Branch, DefaultBranch: s.Pair.DefaultBranch,
		AtRef: s.Pair.AtRef, Excluded: isExcluded(s.Config), Imports: s.imports.used, Versions: s.Config.Versions, Cache: s.builds,
		KubernetesVersion: s.Config.KubernetesVersion, Plugins: s.Config.Plugins, Clusters: s.Config.Clusters,
	}
	if s.Remotes != nil {
		repo.Remotes = s.Remotes
	}
	var others []*controller.Revision
	for _, other := range s.others {
		others = append(others, other.revision(*repo))
	}
	return &load.Loader{
		Settings: walk.Settings{Controllers: s.controllers, Stateful: s.Config.Stateful, Provided: s.Config.Provided},
		Repo:     repo, Declared: s.declaredRoots(), Schemas: s.Config.Schemas, Others: others, All: s.Pair.All,
		Downloads: s.Remotes, Git: s.Pair.Git, BaseCommit: s.Pair.BaseCommit, BeforeBase: s.beforeBase, Mentions: s.mentions,
	}
}

// announceRender calls Options.Rendering, unless this is one commit of a replay, which has a progress of its own.
func (s *Session) announceRender() (done func()) {
	if s.options.Rendering == nil || s.isReplay {
		return func() {}
	}
	before, _ := s.builds.Counts()
	return s.options.Rendering(func() int64 {
		built, _ := s.builds.Counts()
		return built - before
	})
}

// Head renders head alone.
func (s *Session) Head(ctx context.Context) (*repograph.Graph, error) {
	defer s.announceRender()()
	graph := s.with(s.importsAtHead).loader().Graph(ctx, s.Pair.Head)
	if len(graph.Owners) == 0 {
		return nil, ErrNoOwner
	}
	return graph, ctx.Err()
}

// Survey renders head alone, and lists the manifests that no owner reads.
func (s *Session) Survey(ctx context.Context) (graph *repograph.Graph, unreached []string) {
	defer s.announceRender()()
	loader := s.with(s.importsAtHead).loader()
	graph = loader.Graph(ctx, s.Pair.Head)
	return graph, loader.Unreached(graph, s.Pair.Head)
}

// Compare renders any two revisions under the session's config, and decides the fates.
func (s *Session) Compare(ctx context.Context, base, head *tree.Tree) *repograph.Change {
	return s.loader().Compare(ctx, base, head)
}

// Deletions returns a function that tells what the deletion of an object would take with it.
func (s *Session) Deletions(graph *repograph.Graph) func(*repograph.Object) repograph.Fates {
	return s.loader().Deletions(graph)
}

// changeOffline renders both revisions with what has been downloaded so far, and decides the fates.
func (s *Session) changeOffline(ctx context.Context) (*repograph.Change, error) {
	start, done := time.Now(), s.announceRender()
	change := s.Compare(ctx, s.Pair.Base, s.Pair.Head)
	done()
	built, reused := s.builds.Counts()
	s.builds.Logger().Info("rendered both revisions", "owners", len(change.Head.Owners), "built", built, "cached", reused, "took", time.Since(start))
	hasOwner := len(change.Base.Owners)+len(change.Head.Owners) > 0
	if !hasOwner && !s.loader().HasManifests(s.Pair.Head) && !s.loader().HasManifests(s.Pair.Base) {
		return nil, ErrNoOwner
	}
	return change, ctx.Err()
}

func (s *Session) check(ctx context.Context) (*check.Result, *repograph.Change, error) {
	change, err := s.Change(ctx)
	if err != nil {
		return nil, nil, err
	}
	result, err := s.runRules(change)
	if err != nil {
		return nil, nil, err
	}
	result.Base, result.Head, result.BaseReason = s.Pair.BaseName, s.Pair.HeadName, s.Pair.BaseReason
	result.Notices = s.UnreadConfigs()
	return result, change, s.addSilenced(ctx, result, change)
}

func (s *Session) runRules(change *repograph.Change) (*check.Result, error) {
	waivers := slices.Concat(s.Config.Ignore, s.allowed, s.trailers())
	return check.Run(check.Input{
		Change: change, Base: allFiles{s.Pair.Base, s.others}, Head: s.HeadFiles(), Rules: s.Rules(), Log: s.options.Log, Options: s.Config.Rules,
		Waivers: waivers, All: s.Pair.All, BaseWaiversOnly: s.options.PolicyFromBase, Excluded: s.Config.Excluded,
		Caveats:       s.caveats(),
		BeforeMessage: s.Pair.HeadName == revisions.Index && s.options.MessageFile == "",
	})
}

// trailers returns the waivers in the change's commit messages, if they count.
func (s *Session) trailers() []check.Waiver {
	if s.options.PolicyFromBase {
		return nil
	}
	return check.TrailerWaivers(s.Pair.Messages, namesOf(s.Rules()))
}

// caveats says why the base may not be what is deployed.
func (s *Session) caveats() []string {
	caveats := s.imports.caveats()
	if s.Pair.MissingBase != nil {
		caveats = append(caveats, s.Pair.MissingBase.Error())
	}
	if s.Pair.OtherBase != nil {
		caveats = append(caveats, s.Pair.OtherBase.Error())
	}
	if branch := s.Pair.IgnoredBranch; branch != "" {
		caveats = append(caveats, fmt.Sprintf("this change points its sources at %s, which is not taken for the deployed branch; if it is, pass --branch", branch))
	}
	return caveats
}
