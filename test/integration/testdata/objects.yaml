# Valid objects, which the test of the schemas mutates. The CRD comes first.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size, mode]
              x-kubernetes-validations:
                - {rule: "!has(self.retention) || self.mode == 'Transient'", message: only a transient queue has a retention}
                - {rule: "!has(self.quorum) || self.quorum <= self.size", fieldPath: .quorum}
              properties:
                quorum: {type: integer, format: int32}
                since: {type: string, format: date-time}
                class: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
                store:
                  type: object
                  oneOf: [{required: [disk]}, {required: [bucket]}]
                  properties:
                    disk: {type: string, not: {enum: [""]}}
                    bucket: {type: string}
                    tier: {type: string, anyOf: [{pattern: "^hot"}, {pattern: "^cold"}], allOf: [{maxLength: 20}]}
                worker: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                size: {type: integer, minimum: 1, maximum: 100}
                mode: {type: string, enum: [Durable, Transient], default: Durable}
                retention: {type: string, pattern: "^[0-9]+[smh]$"}
                port: {x-kubernetes-int-or-string: true}
                labels: {type: object, additionalProperties: {type: string}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                zones: {type: array, x-kubernetes-list-type: set, maxItems: 3, items: {type: string, maxLength: 10}}
                listeners:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer}
                      protocol: {type: string, default: TCP}
                      tls: {type: boolean}
---
apiVersion: v1
kind: Namespace
metadata:
  name: guarded
  labels:
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/enforce-version: v1.30
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: example.com/v1
kind: Queue
metadata: {name: orders, labels: {team: shop}}
spec:
  size: 3
  quorum: 2
  since: "2026-01-31T12:00:00Z"
  class: fast
  store: {disk: local, tier: hot}
  worker: {apiVersion: v1, kind: Pod, metadata: {name: worker}}
  mode: Transient
  retention: 12h
  port: amqp
  labels: {tier: gold, example.com/zone: north}
  extra: {anything: [1, two]}
  zones: [north, south]
  listeners: [{port: 5672}, {port: 5671, protocol: TCP, tls: true}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app.kubernetes.io/name: web}, annotations: {example.com/owner: shop}}
spec:
  replicas: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: spot, operator: Exists, effect: NoSchedule}]
      securityContext: {runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}
      initContainers: [{name: migrate, image: example.com/web:1, command: [migrate]}]
      containers:
        - name: web
          image: example.com/web:1
          imagePullPolicy: IfNotPresent
          ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090, protocol: TCP}]
          env:
            - {name: MODE, value: live}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          envFrom: [{configMapRef: {name: web}}]
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
          livenessProbe: {tcpSocket: {port: 8080}}
          volumeMounts: [{name: settings, mountPath: /etc/web}, {name: cache, mountPath: /tmp, subPath: web}]
      volumes:
        - {name: settings, configMap: {name: web, defaultMode: 420, items: [{key: mode, path: mode.txt}]}}
        - {name: cache, emptyDir: {sizeLimit: 1Gi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: example.com/db:1, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 3 * * 1-5"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: report, image: example.com/report:1}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: ClusterIP
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}, {name: metrics, port: 9090, protocol: TCP, targetPort: 9090}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: public
  tls: [{secretName: web-tls, hosts: [shop.example.com]}]
  rules:
    - host: shop.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress]
  ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}, {podSelector: {matchLabels: {app: proxy}}}], ports: [{port: 8080, protocol: TCP}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {mode: live, settings.yaml: "size: 3"}
---
apiVersion: v1
kind: Secret
metadata: {name: web-tls}
type: kubernetes.io/tls
data: {tls.crt: Y2VydA==}
stringData: {tls.key: key}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteMany], storageClassName: shared, resources: {requests: {storage: 10Gi}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "shop:Reader"}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: default}, {kind: Group, name: shop}]
