apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: legacy-influxdb
  namespace: flux-system
spec:
  interval: 10m
  path: ./kubernetes/legacy/influxdb
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  dependsOn:
    - name: platform
