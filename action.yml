name: gitopsvet
description: Check what Flux and Argo CD will do to the cluster when a change merges. Needs a checkout with fetch-depth 0.
branding: {icon: git-pull-request, color: green}

inputs:
  path:
    description: The directory of the checkout.
    default: .
  branch:
    description: The branch that the cluster follows. The default is found from the sources.
  head:
    description: The revision to check, in place of the checkout.
  policy-from:
    description: With "base", config and waivers that the change itself adds don't count.
  fail-on:
    description: The least severity that fails the step (error, warning, note or never).
    default: error
  args:
    description: More flags, one on each line, such as --output sarif=gitopsvet.sarif.
  fetch:
    description: Whether to download the remote charts and bases that judging the change needs.
    default: "true"
  allow-host:
    description: The only hosts to download from, separated by commas. The default is any public host, and the private ones that base names.
  images:
    description: Whether to ask the registries if the images that the change adds exist.
    default: "false"
  comment:
    description: Whether to keep a review comment on the pull request. It needs the permission to write to pull requests.
    default: "true"
  always:
    description: Whether to comment on a clean change too, with the rendered diff.
    default: "false"
  id:
    description: A name for this job's comment, where several jobs comment on one pull request.
  version:
    description: The release to download. The default is the one at the tag or commit at which the action is pinned. Without a release, the action is compiled.
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

# Every value reaches a script through env, so that none is read as code.
runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        SERVER: ${{ github.server_url }}
        REPOSITORY: ${{ github.action_repository }}
        PINNED: ${{ github.action_ref }}
      run: |
        # Inside another composite action, those two name the outer one. The path names this one.
        if [[ $GITHUB_ACTION_PATH =~ /_actions/([^/]+/[^/]+)/(.+)$ ]]; then REPOSITORY=${BASH_REMATCH[1]} PINNED=${BASH_REMATCH[2]}; fi
        # Gitea and Forgejo fetch actions from other servers, and on their own the same name may be a stranger's.
        if [[ -n ${GITEA_ACTIONS:-}${FORGEJO_ACTIONS:-} ]]; then REPOSITORY=; fi
        "$GITHUB_ACTION_PATH/scripts/install" "${VERSION:-$PINNED}" "$RUNNER_TEMP/gitopsvet/bin" "${REPOSITORY:+$SERVER/$REPOSITORY}"

    # The cache holds downloads and builds. A pull request finds its own last run, or else the run on its base.
    - name: Restore the cache
      id: cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitopsvet/cache
        key: gitopsvet-${{ runner.os }}-${{ inputs.id }}-${{ github.sha }}
        restore-keys: |
          gitopsvet-${{ runner.os }}-${{ inputs.id }}-${{ github.event.pull_request.base.sha }}
          gitopsvet-${{ runner.os }}-${{ inputs.id }}-

    - name: Check
      shell: bash
      env:
        DIR: ${{ inputs.path }}
        BRANCH: ${{ inputs.branch }}
        HEAD: ${{ inputs.head }}
        POLICY_FROM: ${{ inputs.policy-from }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
        FETCH: ${{ inputs.fetch }}
        ALLOW_HOST: ${{ inputs.allow-host }}
        IMAGES: ${{ inputs.images }}
        COMMENT: ${{ inputs.comment }}
        ALWAYS: ${{ inputs.always }}
        ID: ${{ inputs.id }}
        GITOPSVET_TOKEN: ${{ inputs.token }}
      run: |
        args=(check)
        if [[ $COMMENT == true ]]; then args=(comment "--always=$ALWAYS" "--id=$ID"); fi
        if [[ $FETCH == true ]]; then args+=(--fetch "--images=$IMAGES" ${ALLOW_HOST:+"--allow-host=$ALLOW_HOST"}); fi
        args+=(--format=github "--output=markdown=$GITHUB_STEP_SUMMARY" "--fail-on=$FAIL_ON" "--branch=$BRANCH" "--head=$HEAD")
        while read -r arg; do
          if [[ $arg =~ ^(--[a-z-]+)\ (.*) ]]; then arg=${BASH_REMATCH[1]}=${BASH_REMATCH[2]}; fi
          args+=(${arg:+"$arg"})
        done <<<"$ARGS"
        GITOPSVET_CACHE="$RUNNER_TEMP/gitopsvet/cache" "$RUNNER_TEMP/gitopsvet/bin/gitopsvet" \
          "${args[@]}" ${POLICY_FROM:+"--policy-from=$POLICY_FROM"} -- "$DIR"

    # A blocked change keeps its cache too, for the push that corrects it.
    - name: Save the cache
      if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitopsvet/cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
