# Made up.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-olm
  labels: {openshift.io/run-level: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-1, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-2, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-3, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-4, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-5, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-6, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-7, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-8, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-9, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-10, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-11, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-12, namespace: openshift-olm}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: part-13, namespace: openshift-olm}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: openshift-olm}
