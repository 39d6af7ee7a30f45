# The least that Argo CD needs in order to start. As in a stock installation, no parent is refreshed for
# a change of status alone, or because a child is refreshed or synced.
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels: {app.kubernetes.io/part-of: argocd}
data:
  resource.customizations.ignoreResourceUpdates.all: "jsonPointers: [/status]"
  resource.customizations.ignoreResourceUpdates.argoproj.io_Application: |
    jsonPointers: [/operation, /metadata/annotations/argocd.argoproj.io~1refresh]
  resource.exclusions: |
    - {apiGroups: ["", discovery.k8s.io, coordination.k8s.io], kinds: [Endpoints, EndpointSlice, Lease]}
---
apiVersion: v1
kind: Secret
metadata:
  name: argocd-secret
  namespace: argocd
  labels: {app.kubernetes.io/part-of: argocd}
stringData: {server.secretkey: unused-since-the-lab-runs-no-argocd-server}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
