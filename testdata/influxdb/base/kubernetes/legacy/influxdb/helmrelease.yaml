apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: influxdb
  namespace: influxdb
spec:
  interval: 1h
  chart:
    spec:
      chart: influxdb
      version: 1.4.0
      sourceRef:
        kind: HelmRepository
        name: acme
  values:
    adminUser:
      existingSecret: influxdb-admin
    persistence:
      enabled: true
      size: 20Gi
