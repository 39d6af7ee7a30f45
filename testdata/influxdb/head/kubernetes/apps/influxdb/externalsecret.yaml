apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: influxdb-admin
  namespace: influxdb
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  refreshInterval: 1h
  secretStoreRef:
    kind: ClusterSecretStore
    name: vault
  dataFrom:
    - extract:
        key: influxdb-admin
