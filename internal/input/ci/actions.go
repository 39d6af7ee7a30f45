package ci

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/output/forge"
)

// event is the part of a webhook payload that GitHub, Gitea and Forgejo have in common.
type event struct {
	Before     string `json:"before"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
	PullRequest struct {
		Number int      `json:"number"`
		Base   eventRef `json:"base"`
		Head   eventRef `json:"head"`
	} `json:"pull_request"`
	MergeGroup struct {
		BaseRef string `json:"base_ref"`
		BaseSHA string `json:"base_sha"`
		HeadSHA string `json:"head_sha"`
	} `json:"merge_group"`
}

type eventRef struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

// actions reads GitHub Actions, and the systems that copy its variables.
func actions(getenv func(string) string, system string, kind forge.Kind) (*Job, error) {
	variable := func(name string) string { return cmp.Or(getenv("GITHUB_"+name), getenv("FORGEJO_"+name)) }
	payload, err := readEvent(variable("EVENT_PATH"))
	if err != nil {
		return nil, fmt.Errorf("the event of %s can't be read: %w; in a container, mount the file that GITHUB_EVENT_PATH names", system, err)
	}
	job := &Job{
		System:        system,
		FullClone:     "set `fetch-depth: 0` on the checkout step",
		DefaultBranch: payload.Repository.DefaultBranch,
		Review: forge.PullRequest{
			Forge:  kind,
			API:    cmp.Or(variable("API_URL"), kind.API(variable("SERVER_URL"))),
			Repo:   variable("REPOSITORY"),
			Number: payload.PullRequest.Number,
		},
	}
	if server := variable("SERVER_URL"); server != "" {
		job.Review.Web = strings.TrimRight(server, "/") + "/" + job.Review.Repo
	}
	ref, pull, group := variable("REF"), payload.PullRequest, payload.MergeGroup
	if rest, ok := strings.CutPrefix(ref, "refs/pull/"); ok && job.Review.Number == 0 {
		number, _, _ := strings.Cut(rest, "/")
		job.Review.Number, _ = strconv.Atoi(number)
	}
	switch target := cmp.Or(variable("BASE_REF"), pull.Base.Ref); {
	case group.BaseRef != "":
		target = strings.TrimPrefix(group.BaseRef, "refs/heads/")
		job.PullRequest = &PullRequest{Target: target, Base: group.BaseSHA, Head: group.HeadSHA, Queued: true}
	case target != "":
		job.PullRequest = &PullRequest{Target: target, Base: pull.Base.SHA, Head: pull.Head.SHA}
		if strings.HasPrefix(ref, "refs/pull/") && strings.HasSuffix(ref, "/merge") {
			job.PullRequest.Merge = cmp.Or(variable("SHA"), "HEAD")
		}
	case variable("EVENT_NAME") == "push" && strings.HasPrefix(ref, "refs/heads/"):
		branch := strings.TrimPrefix(ref, "refs/heads/")
		job.Push = &Push{Branch: branch, Before: commit(payload.Before), Guessed: payload.Before == ""}
	}
	return job, nil
}

func readEvent(name string) (event, error) {
	var payload event
	if name == "" {
		return payload, nil
	}
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &payload)
	}
	return payload, err
}
