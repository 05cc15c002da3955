- kind: Machine
  group: machine.openshift.io
  scope: Namespaced
  health:
    - when:
        status.phase: Failed
      is: Failed
      reason: "{status.errorReason|Failed}"
      message: "{status.errorMessage}"
      since: status.lastUpdated
    - condition: Drained=False
      when:
        status.phase: Deleting
        status.conditions[Drained].reason: DrainError
      is: Failed
    # Drainable=False is normal: a hook protects each Machine of the control plane.
    - when:
        status.phase: Running
      is: Current
    - forEach: status.providerStatus
      when:
        $.status.phase: Provisioning
      condition: [MachineCreation=False, MachineCreated=False]
      is: Failed
    - when:
        status.phase: [Provisioning, Provisioned]
      is: InProgress
      reason: "{status.phase}"
      message: It has no Node yet.
      since: metadata.creationTimestamp
      grace: 15m
  relations:
    - meaning: manages
      kind: Node
      field: status.nodeRef
    - meaning: needs
      kind: Secret
      field: [spec.providerSpec.value.userDataSecret, spec.providerSpec.value.credentialsSecret]

- kind: MachineSet
  group: machine.openshift.io
  scope: Namespaced
  health:
    - when:
        status.errorMessage: {present: true}
      is: Failed
      reason: "{status.errorReason|Failed}"
      message: "{status.errorMessage}"
    - when:
        status.readyReplicas: {lessThan: spec.replicas}
      is: InProgress
      reason: MachinesOutstanding
      message: Of {spec.replicas} Machines, {status.readyReplicas|0} are ready.
      grace: 15m
    - when:
        status.replicas: {present: true}
      is: Current

- kind: ControlPlaneMachineSet
  group: machine.openshift.io
  scope: Namespaced
  health:
    - when:
        spec.state: Inactive
      is: Current
      reason: Inactive
      paused: true

- kind: MachineHealthCheck
  group: machine.openshift.io
  shortNames: [mhc, mhcs]
  scope: Namespaced
