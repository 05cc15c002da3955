- kind: Subscription
  group: operators.coreos.com
  shortNames: [sub, subs]
  scope: Namespaced
  health:
    - condition: [ResolutionFailed=True, InstallPlanFailed=True, BundleUnpackFailed=True,
                  InstallPlanMissing=True, CatalogSourcesUnhealthy=True]
      is: Failed
    # An upgrade that waits for approval leaves the installed version running.
    - condition: InstallPlanPending=True
      when:
        status.conditions[InstallPlanPending].reason: RequiresApproval
        status.installedCSV: {present: true}
      is: Current
      paused: true
    - condition: [InstallPlanPending=True, BundleUnpacking=True]
      is: InProgress
    - when:
        status.state: [AtLatestKnown, UpgradeAvailable]
      is: Current
  relations:
    - meaning: needs
      kind: CatalogSource
      field: spec.source
      namespace: "{spec.sourceNamespace}"
    - meaning: manages
      kind: InstallPlan
      field: status.installPlanRef
    - meaning: manages
      kind: ClusterServiceVersion
      field: status.currentCSV

- kind: InstallPlan
  group: operators.coreos.com
  shortNames: [ip]
  scope: Namespaced
  health:
    - when:
        status.phase: Failed
      is: Failed
      reason: "{status.conditions[Installed].reason|Failed}"
      message: "{status.conditions[Installed].message}"
      since: status.conditions[Installed].lastTransitionTime
    - when:
        status.phase: RequiresApproval
      is: Current
      reason: RequiresApproval
      paused: true
    - when:
        status.phase: Complete
      is: Current

# Its `status.conditions` is a history of phases, so only the present phase counts.
- kind: ClusterServiceVersion
  group: operators.coreos.com
  shortNames: [csv, csvs]
  scope: Namespaced
  health:
    # OLM copies the object into every namespace that the operator watches. Only the original counts.
    - when:
        status.reason: Copied
      is: Current
      reason: Copied
    - when:
        status.phase: Succeeded
      is: Current
    - when:
        status.phase: Failed
      is: Failed
      reason: "{status.reason|Failed}"
      message: "{status.message}"
      since: status.lastTransitionTime
    - when:
        status.phase: [Pending, InstallReady, Installing, Replacing, Deleting]
      is: InProgress
      reason: "{status.reason}"
      message: "{status.message}"
      since: status.lastTransitionTime
  relations:
    - meaning: manages
      kind: Deployment
      field: spec.install.spec.deployments[*].name
      when:
        status.reason: {not: Copied}

- kind: CatalogSource
  group: operators.coreos.com
  shortNames: [catsrc]
  scope: Namespaced
  health:
    - when:
        status.connectionState.lastObservedState: [READY, IDLE]
      is: Current
    - when:
        status.reason: {present: true}
      is: Failed
      reason: "{status.reason}"
      message: "{status.message}"
    # The connection also fails while the catalog's Pod starts.
    - when:
        status.connectionState.lastObservedState: {present: true}
      is: InProgress
      reason: "{status.connectionState.lastObservedState}"
      message: OLM cannot connect to the catalog.
      grace: 5m
  relations:
    - meaning: manages
      kind: Pod
      labels:
        olm.catalogSource: "{metadata.name}"

- kind: OperatorGroup
  group: operators.coreos.com
  shortNames: [og]
  scope: Namespaced
  health:
    - condition: [MultipleOperatorGroup=True, OperatorGroupServiceAccount=True]
      is: Failed
    - is: Current

# In OLM v1, Progressing stays True after a success.
- kind: ClusterExtension
  group: olm.operatorframework.io
  scope: Cluster
  health: &progressing
    - condition: [Progressing=True, Progressing=False]
      when:
        status.conditions[Progressing].reason: [Retrying, Blocked]
      is: Failed
    - condition: [Installed=True, Serving=True]
      is: Current

- kind: ClusterCatalog
  group: olm.operatorframework.io
  scope: Cluster
  health: *progressing
