# What a Pod refers to. None of these kinds has a status.
kind: ConfigMap
group: ""
shortNames: [cm]
scope: Namespaced
health:
  - is: Current
---
kind: Secret
group: ""
scope: Namespaced
collect: false
health:
  - is: Current
---
kind: ServiceAccount
group: ""
shortNames: [sa]
scope: Namespaced
health:
  - is: Current
relations:
  - meaning: needs
    kind: Secret
    field: imagePullSecrets[*]
---
kind: PriorityClass
group: scheduling.k8s.io
shortNames: [pc]
scope: Cluster
health:
  - is: Current
---
kind: RuntimeClass
group: node.k8s.io
scope: Cluster
health:
  - is: Current
