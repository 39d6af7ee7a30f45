apiVersion: v1
kind: ServiceAccount
metadata:
  name: token-writer
  namespace: influxdb
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: token-writer
  namespace: influxdb
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: edit
subjects:
  - kind: ServiceAccount
    name: token-writer
    namespace: influxdb
