# Claims, composites and managed resources are of kinds that each cluster defines for itself, so
# their machines find them by their fields.
- kind: Provider
  group: pkg.crossplane.io
  scope: Cluster
  health: &package
    # The reason is the same while the package is being fetched and after that has failed.
    - condition: Installed=False
      when:
        status.conditions[Installed].reason: UnpackingPackage
        status.conditions[Installed].message: {contains: [cannot, error, failed]}
      is: Failed
    - condition: Healthy=False
      is: Failed
    - condition: Installed=False
      when:
        status.conditions[Installed].reason: InactivePackageRevision
        spec.revisionActivationPolicy: Manual
      is: Current
      paused: true
    - condition: [Installed=False, Healthy=Unknown]
      is: InProgress
  relations:
    - meaning: manages
      kind: ProviderRevision
      field: status.currentRevision
    - &runtime_config
      meaning: needs
      kind: DeploymentRuntimeConfig
      field: spec.runtimeConfigRef

- kind: Function
  group: pkg.crossplane.io
  scope: Cluster
  health: *package
  relations:
    - meaning: manages
      kind: FunctionRevision
      field: status.currentRevision
    - *runtime_config

- kind: Configuration
  group: pkg.crossplane.io
  scope: Cluster
  health: *package
  relations:
    - meaning: manages
      kind: ConfigurationRevision
      field: status.currentRevision

- kind: ProviderRevision
  group: pkg.crossplane.io
  scope: Cluster
  health: &revision
    - when:
        spec.desiredState: Inactive
      is: Current
      reason: Inactive
    - condition: [Healthy=False, RevisionHealthy=False, RuntimeHealthy=False]
      is: Failed

- {kind: FunctionRevision, group: pkg.crossplane.io, scope: Cluster, health: *revision}
- {kind: ConfigurationRevision, group: pkg.crossplane.io, scope: Cluster, health: *revision}

- kind: DeploymentRuntimeConfig
  group: pkg.crossplane.io
  scope: Cluster
  health:
    - is: Current

- kind: CompositeResourceDefinition
  group: apiextensions.crossplane.io
  shortNames: [xrd, xrds]
  scope: Cluster
  health:
    - condition: [Established=False, Offered=False]
      is: InProgress
    - condition: Established=True
      is: Current

- kind: Composition
  group: apiextensions.crossplane.io
  shortNames: [comp]
  scope: Cluster
  health:
    - is: Current
  relations: &functions
    - meaning: needs
      kind: Function
      group: pkg.crossplane.io
      field: spec.pipeline[*].functionRef

- kind: CompositionRevision
  group: apiextensions.crossplane.io
  shortNames: [comprev]
  scope: Cluster
  health:
    - condition: ValidPipeline=False
      is: Failed
    - is: Current
  relations: *functions

# A provider installs hundreds of these, most of them inactive.
- kind: ManagedResourceDefinition
  group: apiextensions.crossplane.io
  shortNames: [mrd, mrds]
  scope: Cluster
  collect: false
  health:
    - when:
        spec.state: Inactive
      is: Current
      reason: Inactive

- kind: Operation
  group: ops.crossplane.io
  scope: Cluster
  relations: *functions
