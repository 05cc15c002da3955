# These relations also apply to the pod template of every kind that has one.
kind: Pod
group: ""
shortNames: [po]
scope: Namespaced
relations:
  - meaning: runsOn
    kind: Node
    field: spec.nodeName
  - meaning: needs
    kind: ConfigMap
    field:
      - spec.volumes[*].configMap
      - spec.volumes[*].projected.sources[*].configMap
      - spec.initContainers[*].env[*].valueFrom.configMapKeyRef
      - spec.initContainers[*].envFrom[*].configMapRef
      - spec.containers[*].env[*].valueFrom.configMapKeyRef
      - spec.containers[*].envFrom[*].configMapRef
  - meaning: needs
    kind: Secret
    forEach: spec.volumes[*].secret
    field: secretName
  - meaning: needs
    kind: Secret
    field:
      - spec.volumes[*].projected.sources[*].secret
      - spec.volumes[*].csi.nodePublishSecretRef
      - spec.initContainers[*].env[*].valueFrom.secretKeyRef
      - spec.initContainers[*].envFrom[*].secretRef
      - spec.containers[*].env[*].valueFrom.secretKeyRef
      - spec.containers[*].envFrom[*].secretRef
      - spec.imagePullSecrets[*]
  - meaning: needs
    kind: ServiceAccount
    field: spec.serviceAccountName
  - meaning: needs
    kind: PersistentVolumeClaim
    field: spec.volumes[*].persistentVolumeClaim.claimName
  - meaning: needs
    kind: PriorityClass
    field: spec.priorityClassName
  - meaning: needs
    kind: RuntimeClass
    field: spec.runtimeClassName
