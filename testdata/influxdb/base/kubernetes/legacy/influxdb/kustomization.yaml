apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - helmrepository.yaml
  - externalsecret.yaml
  - helmrelease.yaml
  - rbac.yaml
  - dashboards-token.yaml
  - sensors-token.yaml
