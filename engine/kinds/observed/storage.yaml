kind: PersistentVolumeClaim
group: ""
shortNames: [pvc]
scope: Namespaced
health:
  - when:
      status.phase: Lost
    is: Failed
    reason: Lost
    message: Its volume {spec.volumeName} no longer exists.
  - when:
      status.phase: Pending
    is: InProgress
    reason: Pending
    message: It is not bound to a volume.
    since: metadata.creationTimestamp
  - condition: [ControllerResizeError=True, NodeResizeError=True, ModifyVolumeError=True]
    is: Failed
  - condition: [Resizing=True, ModifyingVolume=True]
    is: InProgress
  - when:
      status.phase: Bound
    is: Current
relations:
  - meaning: needs
    kind: StorageClass
    field: spec.storageClassName
    # A claim that is bound no longer needs its class.
    when:
      status.phase: {not: Bound}
  - meaning: needs
    kind: PersistentVolume
    field: spec.volumeName
---
kind: PersistentVolume
group: ""
shortNames: [pv]
scope: Cluster
health:
  - when:
      status.phase: Failed
    is: Failed
    reason: "{status.reason|Failed}"
    message: "{status.message}"
    since: status.lastPhaseTransitionTime
  - when:
      status.phase: Pending
    is: InProgress
    reason: Pending
    since: metadata.creationTimestamp
  - when:
      status.phase: [Available, Released]
    is: Current
    reason: "{status.phase}"
  - when:
      status.phase: Bound
    is: Current
---
kind: StorageClass
group: storage.k8s.io
shortNames: [sc]
scope: Cluster
health:
  - is: Current
---
kind: VolumeAttachment
group: storage.k8s.io
scope: Cluster
collect: false
health:
  - forEach: status.attachError
    is: Failed
    reason: AttachError
    message: "{message}"
  - forEach: status.detachError
    is: Failed
    reason: DetachError
    message: "{message}"
  - when:
      status.attached: true
    is: Current
  - is: InProgress
    reason: Attaching
    since: metadata.creationTimestamp
relations:
  - meaning: runsOn
    kind: Node
    field: spec.nodeName
  - meaning: needs
    kind: PersistentVolume
    field: spec.source.persistentVolumeName
