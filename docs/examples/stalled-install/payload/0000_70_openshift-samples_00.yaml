# Made up.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-samples
  labels: {openshift.io/run-level: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-1, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-2, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-3, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-4, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-5, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-6, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-7, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-8, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-9, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-10, namespace: openshift-samples}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-11, namespace: openshift-samples}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: openshift-samples}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: openshift-samples}
status:
  versions: [{name: operator, version: 4.0.0-0.example}]
