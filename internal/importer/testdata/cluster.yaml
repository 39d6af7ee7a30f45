# A cluster with Flux and Argo CD. Each text with MARKER is a credential, and each name with from-git is made by git.
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: Namespace
metadata: {name: flux-system}
---
apiVersion: v1
kind: Namespace
metadata:
  name: from-git
  labels: {kustomize.toolkit.fluxcd.io/name: flux-system, kustomize.toolkit.fluxcd.io/namespace: flux-system}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: example.com/disk
allowVolumeExpansion: true
parameters: {password: MARKER01class}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: A widget.
          properties:
            spec: {type: object, properties: {size: {type: integer, maximum: 9}, description: {type: string, example: MARKER02example}}}
            status: {type: object}
    - {name: v1beta1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kustomize-controller, namespace: flux-system}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers:
        - name: manager
          image: ghcr.io/fluxcd/kustomize-controller:v1.7.1
          args: [--feature-gates=StrictPostBuildSubstitutions=true, --token=MARKER03flag]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: main-argocd-repo-server, namespace: argocd}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers: [{name: server, image: "quay.io/argoproj/argocd:v3.1.8"}]
---
apiVersion: v1
kind: Secret
metadata:
  name: login
  namespace: flux-system
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"Secret","stringData":{"password":"MARKER04applied"}}'
stringData: {user: MARKER05user, password: MARKER06copied}
---
apiVersion: v1
kind: Secret
metadata: {name: sh.helm.release.v1.from-git.v1, namespace: flux-system}
type: helm.sh/release.v1
stringData: {release: MARKER07release}
---
apiVersion: v1
kind: Secret
metadata:
  name: from-git
  namespace: argocd
  annotations: {argocd.argoproj.io/tracking-id: "root:/Secret:argocd/from-git"}
stringData: {a: MARKER08tracked}
---
apiVersion: v1
kind: Secret
metadata:
  name: copied-marks
  namespace: argocd
  annotations: {argocd.argoproj.io/tracking-id: "root:external-secrets.io/ExternalSecret:argocd/copied-marks"}
stringData: {a: MARKER09operator}
---
apiVersion: v1
kind: Secret
metadata:
  name: cluster-north
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, environment: prod, enable_external_secrets: "true"}
  annotations:
    addons_repo_url: https://ci:MARKER10url@git.example.com/acme/cluster.git
    example.com/region: eu-north-1
    api_token: MARKER11annotation
    objectset.rio.cattle.io/applied: H4sIMARKER12packed
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"config":"MARKER13applied"}}'
stringData:
  name: north
  server: https://north.example.com/
  project: team
  config: '{"bearerToken":"MARKER14bearer","tlsClientConfig":{"keyData":"MARKER15key"}}'
---
apiVersion: v1
kind: Secret
metadata:
  name: repo-team
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: repository}
stringData: {url: "https://git.example.com/acme/team.git", project: team, password: MARKER16repo}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: vars, namespace: flux-system}
data: {DOMAIN: example.com, DB_PASSWORD: MARKER17variable, NOTE: MARKER06copied}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unread, namespace: flux-system}
data: {note: MARKER18unread}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  kustomize.buildOptions: --enable-helm
  resource.customizations.ignoreDifferences.apps_Deployment: |
    jsonPointers: [/spec/replicas]
  oidc.config: "issuer: MARKER19oidc"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plugins, namespace: argocd}
data:
  house.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata: {name: house}
    spec:
      version: v1
      init: {command: [sh, -c, "helm repo add a https://charts.example.com --password MARKER20script"]}
      generate: {command: [sh, -c, kustomize build .]}
      discover: {fileName: house.txt}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flux-system
  namespace: flux-system
  labels: {kustomize.toolkit.fluxcd.io/name: flux-system, kustomize.toolkit.fluxcd.io/namespace: flux-system}
spec: {interval: 1m, url: "https://MARKER21token@git.example.com/acme/cluster", ref: {branch: main}, secretRef: {name: login}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: flux-system
  namespace: flux-system
  labels: {kustomize.toolkit.fluxcd.io/name: flux-system, kustomize.toolkit.fluxcd.io/namespace: flux-system}
  annotations: {reconcile.fluxcd.io/requestedAt: "2026-03-01T10:00:00Z"}
  finalizers: [finalizers.fluxcd.io]
spec:
  interval: 10m
  path: ./clusters/prod
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {ZONE: north, API_TOKEN: MARKER22inline}}
status: {lastAppliedRevision: main@sha1:0123}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: from-git
  namespace: flux-system
  labels: {kustomize.toolkit.fluxcd.io/name: flux-system, kustomize.toolkit.fluxcd.io/namespace: flux-system}
spec:
  interval: 10m
  path: ./apps
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: login}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: by-hand, namespace: flux-system}
spec:
  interval: 10m
  chart: {spec: {chart: ./charts/db, sourceRef: {kind: GitRepository, name: flux-system}}}
  values: {replicas: 3, ratio: 0.5, auth: {password: MARKER23values}, url: "postgres://app:MARKER24dsn@db/app", note: MARKER05user}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
  annotations:
    argocd.argoproj.io/manifest-generate-paths: .
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"note":"MARKER25applied"}}'
spec:
  project: team
  destination: {name: in-cluster, namespace: argocd}
  sources:
    - repoURL: https://git.example.com/acme/cluster.git
      path: root
      helm:
        values: |
          stage: prod
          adminPassword: MARKER26text
        parameters: [{name: db.password, value: MARKER27parameter}]
    - repoURL: https://git.example.com/acme/cluster.git
      path: more
      plugin: {env: [{name: VAULT_TOKEN, value: MARKER28env}]}
status: {sync: {comparedTo: {note: MARKER29status}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: from-git
  namespace: argocd
  annotations: {argocd.argoproj.io/tracking-id: "root:argoproj.io/Application:argocd/from-git"}
spec:
  project: team
  destination: {name: north}
  source: {repoURL: "https://charts.example.com", chart: web, targetRevision: 1.0.0}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: team, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  roles: [{name: ci, jwtTokens: [{id: MARKER30role, iat: 1}]}]
