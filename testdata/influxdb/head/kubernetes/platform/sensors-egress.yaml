apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-influxdb
  namespace: sensors
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    # Writes use the token made by kubernetes/legacy/influxdb/sensors-token.yaml
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: influxdb
