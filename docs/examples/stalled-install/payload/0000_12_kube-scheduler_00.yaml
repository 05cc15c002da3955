# Made up.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-kube-scheduler
  labels: {openshift.io/run-level: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-1, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-2, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-3, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-4, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-5, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-6, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-7, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-8, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-9, namespace: openshift-kube-scheduler}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-10, namespace: openshift-kube-scheduler}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: openshift-kube-scheduler}
