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
    description: More flags for the check, one on each line, such as --output=sarif=gitopsvet.sarif.
  fetch:
    description: Whether to download remote charts and bases first, and keep them in the cache.
    default: "true"
  allow-host:
    description: The only hosts to download from, separated by commas. The default is any.
  comment:
    description: Whether to keep a review comment on the pull request. It needs the permission to write to pull requests.
    default: "true"
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

# Every value reaches a script through env, so that none is read as code.
runs:
  using: composite
  steps:
    - name: Identify this version
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find . -type f -not -path './.git/*' | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - name: Restore the program
      id: program
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitopsvet/bin
        key: gitopsvet-bin-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    - name: Set up Go
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/gitopsvet/bin/" ./cmd/gitopsvet

    # Both caches are saved before the check, since a job that fails saves none at its end.
    - name: Save the program
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitopsvet/bin
        key: ${{ steps.program.outputs.cache-primary-key }}

    - name: Restore the downloads
      id: downloads
      if: inputs.fetch == 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitopsvet/cache
        key: gitopsvet-cache-${{ github.sha }}
        restore-keys: gitopsvet-cache-

    - name: Fetch
      if: inputs.fetch == 'true'
      shell: bash
      env:
        DIR: ${{ inputs.path }}
        BRANCH: ${{ inputs.branch }}
        HEAD: ${{ inputs.head }}
        POLICY_FROM: ${{ inputs.policy-from }}
        ALLOW_HOST: ${{ inputs.allow-host }}
      run: |
        GITOPSVET_CACHE="$RUNNER_TEMP/gitopsvet/cache" "$RUNNER_TEMP/gitopsvet/bin/gitopsvet" fetch \
          --branch="$BRANCH" --head="$HEAD" ${POLICY_FROM:+"--policy-from=$POLICY_FROM"} \
          ${ALLOW_HOST:+"--allow-host=$ALLOW_HOST"} -- "$DIR"

    - name: Save the downloads
      if: inputs.fetch == 'true' && steps.downloads.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gitopsvet/cache
        key: ${{ steps.downloads.outputs.cache-primary-key }}

    - name: Check
      shell: bash
      env:
        DIR: ${{ inputs.path }}
        BRANCH: ${{ inputs.branch }}
        HEAD: ${{ inputs.head }}
        POLICY_FROM: ${{ inputs.policy-from }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
        COMMENT: ${{ inputs.comment }}
        GITOPSVET_TOKEN: ${{ inputs.token }}
      run: |
        args=(check)
        if [[ $COMMENT == true ]]; then args=(comment); fi
        args+=(--format=github "--output=markdown=$GITHUB_STEP_SUMMARY" "--fail-on=$FAIL_ON" "--branch=$BRANCH" "--head=$HEAD")
        while read -r arg; do args+=(${arg:+"$arg"}); done <<<"$ARGS"
        GITOPSVET_CACHE="$RUNNER_TEMP/gitopsvet/cache" "$RUNNER_TEMP/gitopsvet/bin/gitopsvet" \
          "${args[@]}" ${POLICY_FROM:+"--policy-from=$POLICY_FROM"} -- "$DIR"
