# What the cluster knows and git does not. `gitopsvet import` wrote this file, and brings it up to date.
# +argocd:skip-file-rendering
version: 1
date: "2026-03-01"
versions:
  kubernetes: "1.34"
  flux: "2.7"
  argo: "3.1"
listed: [AppProject, Application, ConfigMap, CustomResourceDefinition, Deployment, GitRepository, HelmRelease, Kustomization, Namespace, Secret, StorageClass]
forbidden: [ResourceSet]
roots:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      annotations:
        argocd.argoproj.io/manifest-generate-paths: .
      finalizers:
        - resources-finalizer.argocd.argoproj.io
      name: root
      namespace: argocd
    spec:
      destination:
        name: in-cluster
        namespace: argocd
      project: team
      sources:
        - helm:
            parameters:
              - name: db.password
                value: (masked)
            values: |
              stage: prod
              adminPassword: (masked)
          path: root
          repoURL: https://git.example.com/acme/cluster.git
        - path: more
          plugin:
            env:
              - name: VAULT_TOKEN
                value: (masked)
          repoURL: https://git.example.com/acme/cluster.git
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: by-hand
      namespace: flux-system
    spec:
      chart:
        spec:
          chart: ./charts/db
          sourceRef:
            kind: GitRepository
            name: flux-system
      interval: 10m
      values:
        auth:
          password: (masked)
        note: (masked)
        ratio: 0.5
        replicas: 3
        url: postgres://app:(masked)@db/app
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: flux-system
      namespace: flux-system
    spec:
      interval: 10m
      path: ./clusters/prod
      postBuild:
        substitute:
          API_TOKEN: (masked)
          ZONE: north
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
sources:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata:
      name: flux-system
      namespace: flux-system
    spec:
      interval: 1m
      ref:
        branch: main
      secretRef:
        name: login
      url: https://git.example.com/acme/cluster
projects:
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata:
      name: team
      namespace: argocd
    spec:
      destinations:
        - namespace: '*'
          server: '*'
      sourceRepos:
        - '*'
flux:
  featureGates:
    - StrictPostBuildSubstitutions=true
argo:
  settings:
    kustomize.buildOptions: --enable-helm
    resource.customizations.ignoreDifferences.apps_Deployment: |
      jsonPointers: [/spec/replicas]
  clusters:
    argocd/cluster-north:
      name: north
      server: https://north.example.com
      project: team
      labels:
        enable_external_secrets: "true"
        environment: prod
      annotations:
        addons_repo_url: https://git.example.com/acme/cluster.git
        api_token: (masked)
        example.com/region: eu-north-1
  plugins:
    house:
      version: v1
      init: helm repo add a https://charts.example.com --password (masked)
      generate: kustomize build .
      discover: house.txt
      discoverScript: find . -name house.txt
  scopedRepositories:
    - argocd/repo-team
namespaces:
  - argocd
  - flux-system
storageClasses:
  fast:
    allowVolumeExpansion: true
secrets:
  argocd/cluster-north: [config, name, project, server]
  argocd/copied-marks: [a]
  argocd/repo-team: [password, project, url]
  flux-system/login: [password, user]
configMaps:
  argocd/argocd-cm: [kustomize.buildOptions, oidc.config, resource.customizations.ignoreDifferences.apps_Deployment]
  argocd/plugins: [house.yaml]
  flux-system/unread: [note]
  flux-system/vars: [DB_PASSWORD, DOMAIN, NOTE]
values:
  flux-system/vars:
    DB_PASSWORD: (masked)
    DOMAIN: example.com
    NOTE: (masked)
apis:
  example.com/v1:
    namespaced: [Widget]
    clusterScoped: [WidgetClass]
  metrics.k8s.io/v1beta1: {}
schemas:
  example.com/v1 Widget: '{"$ref":"7fccb7e2"}'
definitions:
  7fccb7e2: '{"properties":{"spec":{"$ref":"730fc430"}},"type":"object"}'
  730fc430: '{"properties":{"description":{"type":"string"},"size":{"maximum":9,"type":"integer"}},"type":"object"}'
