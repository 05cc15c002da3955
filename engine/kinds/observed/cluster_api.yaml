# The rules cover both v1beta1 and v1beta2.
- kind: Cluster
  group: cluster.x-k8s.io
  shortNames: [cl]
  scope: Namespaced
  health:
    # Only v1beta2 has Available, which sums up the other conditions.
    - condition: [InfrastructureReady=False, ControlPlaneInitialized=False, Available=False]
      when:
        status.phase: [Pending, Provisioning]
        status.conditions[Available].status: "False"
        status.conditions[*].reason: {not: [InternalError, DoesNotExist]}
      is: InProgress
      grace: 15m
    - condition: ControlPlaneInitialized=False
      when:
        status.conditions[Available].status: "False"
        status.conditions[*].reason: {not: [InternalError, DoesNotExist]}
      is: InProgress
      grace: 15m
  relations:
    - meaning: manages
      field: [spec.infrastructureRef, spec.controlPlaneRef]
    - meaning: manages
      kind: MachineDeployment
      labels:
        cluster.x-k8s.io/cluster-name: "{metadata.name}"

- kind: MachineDeployment
  group: cluster.x-k8s.io
  shortNames: [md]
  scope: Namespaced
  health: &machines
    - when:
        status.failureMessage: {present: true}
      is: Failed
      reason: "{status.failureReason|Failed}"
      message: "{status.failureMessage}"
    - forEach: status.conditions[*]
      when:
        status: "False"
        severity: Error
      is: Failed
      reason: "{reason}"
      message: "{message}"
      since: lastTransitionTime
    - when:
        status.phase: Failed
      is: Failed
    # The message of ScalingUp says what blocks it.
    - condition: [ScalingUp=True, MachinesCreated=False, Available=False, RollingOut=True,
                  ScalingDown=True, MachinesReady=False]
      is: InProgress
      grace: 15m
    - when:
        status.readyReplicas: {lessThan: spec.replicas}
      is: InProgress
      reason: MachinesOutstanding
      message: Of {spec.replicas} Machines, {status.readyReplicas|0} are ready.
      grace: 15m
    - when:
        spec.replicas: {present: true}
        status.replicas: {greaterThan: spec.replicas}
      is: InProgress
      reason: SurplusMachines
      message: It has {status.replicas} Machines, and wants {spec.replicas}.
      grace: 15m
    - when:
        status.phase: [Pending, Provisioning, ScalingUp, ScalingDown, Scaling]
      is: InProgress
      reason: "{status.phase}"
      grace: 15m
    - when:
        status.observedGeneration: {present: true}
        status.conditions[Ready].status: {not: ["False", Unknown]}
      is: Current
  relations: &templates
    - meaning: needs
      field: [spec.template.spec.infrastructureRef, spec.template.spec.bootstrap.configRef]

- kind: MachineSet
  group: cluster.x-k8s.io
  shortNames: [ms]
  scope: Namespaced
  health: *machines
  relations: *templates

- kind: MachinePool
  group: cluster.x-k8s.io
  shortNames: [mp]
  scope: Namespaced
  health: *machines
  relations: *templates

- kind: MachineHealthCheck
  group: cluster.x-k8s.io
  shortNames: [mhc, mhcs]
  scope: Namespaced

# Machines derive the health of the remaining kinds.
- kind: Machine
  group: cluster.x-k8s.io
  shortNames: [ma]
  scope: Namespaced
  relations:
    - meaning: manages
      field: [spec.infrastructureRef, spec.bootstrap.configRef]
    - meaning: manages
      kind: Node
      field: status.nodeRef
    # A worker gets its bootstrap data only after the control plane has started.
    - meaning: needs
      through: {kind: Cluster, field: spec.clusterName}
      field: [spec.controlPlaneRef, spec.infrastructureRef]
      when:
        spec.bootstrap.dataSecretName: {present: false}
        status.nodeRef: {present: false}
        metadata.labels[cluster.x-k8s.io/control-plane]: [null]
        metadata.ownerReferences[*].kind: {not: [KubeadmControlPlane, RKE2ControlPlane]}

- kind: KubeadmControlPlane
  group: controlplane.cluster.x-k8s.io
  shortNames: [kcp]
  scope: Namespaced
  relations: &infrastructure
    - meaning: needs
      through:
        kind: Cluster
        group: cluster.x-k8s.io
        field: metadata.labels[cluster.x-k8s.io/cluster-name]
      field: spec.infrastructureRef
      when:
        status.replicas: {lessThan: 1}

- kind: RKE2ControlPlane
  group: controlplane.cluster.x-k8s.io
  scope: Namespaced
  relations: *infrastructure
