# Made up.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-console
  labels: {openshift.io/run-level: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-1, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-2, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-3, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-4, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-5, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-6, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-7, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-8, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-9, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-10, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-11, namespace: openshift-console}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-12, namespace: openshift-console}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: openshift-console}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: console}
status:
  versions: [{name: operator, version: 4.0.0-0.example}]
