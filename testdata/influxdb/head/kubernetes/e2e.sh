#!/usr/bin/env bash
set -euo pipefail

for name in platform influxdb dashboards; do
  kubectl -n flux-system wait "kustomization/$name" --for=condition=Ready --timeout=60s
done
kubectl -n influxdb wait helmrelease/influxdb --for=condition=Ready --timeout=60s
