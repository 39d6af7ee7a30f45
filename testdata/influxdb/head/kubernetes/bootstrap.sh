#!/usr/bin/env bash
set -euo pipefail

await_ready() {
  local name=$1 title=$2 seconds=${3:-300}
  echo "Waiting for $title"
  if ! kubectl -n flux-system wait "kustomization/$name" --for=condition=Ready --timeout="${seconds}s"; then
    echo "$title is late; going on" >&2
  fi
}

kubectl apply -f kubernetes/clusters/home/flux-system/gotk-sync.yaml

await_ready platform "the platform"
await_ready legacy-influxdb "the metrics database" 900
await_ready dashboards "the dashboards"
