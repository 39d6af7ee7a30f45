apiVersion: v1
kind: ConfigMap
metadata:
  name: datasource
  namespace: dashboards
data:
  url: http://influxdb.influxdb:8086
  # See kubernetes/legacy/influxdb/dashboards-token.yaml for how this is filled.
  tokenSecret: dashboards-token
