version: 1
roots: [{engine: flux, path: clusters/prod, variables: {DOMAIN: example.com}}]
repos: [https://git.example.com/old-name/cluster]
mirrors: {"https://charts.example.org": "https://proxy.example.com/charts"}
exclude: ["archive/**"]
stateful: [Kafka.kafka.strimzi.io]
versions: {flux: "2.9", argocd: "3.6"}
rules:
  missing-prune-guard: {severity: "off"}
  resources-finalizer: {policy: forbid, paths: ["deploy/preview/**"]}
ignore:
  - {rule: destructive-prune, subject: "PersistentVolumeClaim/db/*", cluster: clusters/dev, reason: retired}
  - {gap: "Application/argocd/vendor-*", reason: private chart}
