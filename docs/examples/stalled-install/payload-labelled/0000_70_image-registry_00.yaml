# Made up.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-image-registry
  labels: {openshift.io/run-level: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-1, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-2, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-3, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-4, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-5, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-6, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-7, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-8, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-9, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-10, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-11, namespace: openshift-image-registry}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-12, namespace: openshift-image-registry}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: openshift-image-registry}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: image-registry}
status:
  versions: [{name: operator, version: 4.0.0-0.example}]
