package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxAttempts    = 4
	maxWait        = 2 * time.Minute
	maxResponse    = 128 << 20 // a page of 100 notes, each as long as GitLab allows
	requestTimeout = 30 * time.Second
)

// client talks to the forge of one pull request.
type client struct {
	dialect
	api, token string
	http       *http.Client
	sleep      func(context.Context, time.Duration) error
}

// newClient takes the token from GITOPSVET_TOKEN, or else from the forge's usual variable.
func newClient(pr PullRequest, getenv func(string) string) (*client, error) {
	d, err := pr.dialect()
	if err != nil {
		return nil, err
	}
	if pr.API == "" || pr.Repo == "" {
		return nil, errors.New("the CI system does not say where the repository is: give --pull-request")
	}
	token := getenv("GITOPSVET_TOKEN")
	for _, name := range d.tokenVariables {
		token = cmp.Or(token, getenv(name))
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, fmt.Errorf("there is no token: set GITOPSVET_TOKEN or %s to one with %s", d.tokenVariables[0], d.access)
	}
	// The default transport refuses every request, to keep kustomize offline.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	web := &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: checkRedirect}
	return &client{dialect: d, api: pr.API, token: token, http: web, sleep: sleep}, nil
}

// checkRedirect keeps the token on its server, and a write from turning into a read that succeeds.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > 5 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return errors.New("the forge redirects there: use its own address")
	}
	return nil
}

// refusal is an answer other than success.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the forge answered %d %s: %s", r.status, http.StatusText(r.status), r.message), ": ")
}

func refusedWith(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, refused.status)
}

// call sends a comment's text, unless it is empty, and decodes the answer into reply, unless that is nil.
func (c *client) call(ctx context.Context, method, address, text string, reply any) (http.Header, error) {
	for attempt := 1; ; attempt++ {
		status, header, answer, err := c.send(ctx, method, address, text)
		if err != nil {
			return nil, err
		}
		if status/100 == 2 {
			if reply != nil && json.Unmarshal(answer, reply) != nil {
				return nil, fmt.Errorf("%s did not answer as a forge's API does: check the address", c.api)
			}
			return header, nil
		}
		refused := &refusal{status, c.explanation(answer)}
		wait, limited := rateLimit(refused, header)
		switch {
		case limited && (wait > maxWait || attempt == maxAttempts):
			return nil, fmt.Errorf("the forge's rate limit is used up: try again in %s", wait.Round(time.Second))
		case limited:
		case status >= http.StatusInternalServerError && method != http.MethodPost && attempt < maxAttempts:
			wait = time.Duration(attempt) * time.Second // A POST may have worked, and would then post twice.
		default:
			return nil, refused
		}
		if err := c.sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

func (c *client) send(ctx context.Context, method, address, text string) (status int, header http.Header, answer []byte, err error) {
	var payload []byte
	if text != "" {
		if payload, err = json.Marshal(map[string]string{"body": text}); err != nil {
			return 0, nil, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "gitopsvet")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxResponse))
	return response.StatusCode, response.Header, answer, err
}

// explanation returns the forge's own words for a refusal. Some repeat the token in them.
func (c *client) explanation(answer []byte) string {
	var body struct {
		Message     string `json:"message"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(answer, &body) // The status is enough.
	return fmt.Sprintf("%.300s", strings.ReplaceAll(cmp.Or(body.Message, body.Description), c.token, "***"))
}

// rateLimit says whether a refusal is a rate limit, and how long it lasts. GitHub also uses 403 for one.
func rateLimit(refused *refusal, header http.Header) (wait time.Duration, limited bool) {
	if refused.status != http.StatusTooManyRequests && refused.status != http.StatusForbidden {
		return 0, false
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset, 0)), time.Second), true
	}
	return time.Minute, refused.status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(refused.message), "rate limit")
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
