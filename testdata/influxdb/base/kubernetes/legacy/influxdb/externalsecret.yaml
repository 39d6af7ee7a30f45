apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: influxdb-admin
  namespace: influxdb
spec:
  refreshInterval: 1h
  secretStoreRef:
    kind: ClusterSecretStore
    name: vault
  dataFrom:
    - extract:
        key: influxdb-admin
