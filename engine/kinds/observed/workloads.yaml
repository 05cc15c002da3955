# The first three kinds have machines, which derive their health.
kind: Deployment
group: apps
shortNames: [deploy]
scope: Namespaced
podTemplate: spec.template
---
kind: ReplicaSet
group: apps
shortNames: [rs]
scope: Namespaced
podTemplate: spec.template
---
kind: StatefulSet
group: apps
shortNames: [sts]
scope: Namespaced
podTemplate: spec.template
relations:
  - meaning: needs
    kind: StorageClass
    field: spec.volumeClaimTemplates[*].spec.storageClassName
---
kind: ReplicationController
group: ""
shortNames: [rc]
scope: Namespaced
podTemplate: spec.template
health:
  - condition: ReplicaFailure=True
    is: Failed
  - when:
      status.availableReplicas: {lessThan: spec.replicas}
    is: InProgress
    reason: PodsOutstanding
    message: Of {spec.replicas} Pods, {status.availableReplicas|0} are available.
  - is: Current
---
kind: ControllerRevision
group: apps
scope: Namespaced
collect: false
health:
  - is: Current
