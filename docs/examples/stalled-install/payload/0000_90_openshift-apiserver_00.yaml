# Made up.
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: openshift-apiserver}
status:
  versions: [{name: operator, version: 4.0.0-0.example}]
