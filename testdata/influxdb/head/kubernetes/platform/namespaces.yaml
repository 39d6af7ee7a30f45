apiVersion: v1
kind: Namespace
metadata:
  name: influxdb
---
apiVersion: v1
kind: Namespace
metadata:
  name: dashboards
---
apiVersion: v1
kind: Namespace
metadata:
  name: sensors
