# Made up.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-operators
---
apiVersion: operators.coreos.com/v1alpha2
kind: OperatorGroup
metadata: {name: global-operators, namespace: openshift-operators}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: aggregate-olm-edit}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: aggregate-olm-view}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: packageserver, namespace: openshift-olm}
