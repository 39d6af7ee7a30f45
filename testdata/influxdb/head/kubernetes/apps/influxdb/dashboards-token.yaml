apiVersion: batch/v1
kind: Job
metadata:
  name: dashboards-token
  namespace: influxdb
  annotations:
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  template:
    spec:
      restartPolicy: OnFailure
      serviceAccountName: token-writer
      containers:
        - name: main
          image: images.example.com/token-writer:1.2.0
          args: [--url=http://influxdb:8086, --secret=dashboards-token]
          envFrom:
            - secretRef:
                name: influxdb-admin
