kind: Namespace
group: ""
shortNames: [ns]
scope: Cluster
health:
  - when:
      status.phase: Terminating
    is: Terminating
    since: metadata.deletionTimestamp
  - is: Current
---
kind: ResourceQuota
group: ""
shortNames: [quota]
scope: Namespaced
# A full quota is not a fault until it refuses something.
health:
  - is: Current
---
kind: LimitRange
group: ""
shortNames: [limits]
scope: Namespaced
health:
  - is: Current
