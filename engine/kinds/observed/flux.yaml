- kind: Kustomization
  group: kustomize.toolkit.fluxcd.io
  shortNames: [ks]
  scope: Namespaced
  # Reconciling=True beside Ready=False only means that Flux is trying again.
  health: &health
    - condition: Ready=False
      when:
        status.conditions[Ready].reason: [DependencyNotReady, SourceNotReady, Progressing]
      is: InProgress
    - condition: [Stalled=True, Ready=False]
      is: Failed
  relations:
    - meaning: needs
      kind: Kustomization
      field: spec.dependsOn[*]
    - meaning: needs
      field: [spec.sourceRef, "spec.postBuild.substituteFrom[*]"]
    - meaning: needs
      kind: Secret
      field: [spec.decryption.secretRef, spec.kubeConfig.secretRef]
    # What it has applied can explain a health check, but not a failure to build or to apply.
    - meaning: manages
      field: spec.healthChecks[*]
      when: &checks_health
        spec.kubeConfig: {present: false}
        status.conditions[Ready].reason: [HealthCheckFailed, Progressing]
    - meaning: manages
      field: status.inventory.entries[*].id
      format: namespace_name_group_kind
      when: *checks_health

- kind: HelmRelease
  group: helm.toolkit.fluxcd.io
  shortNames: [hr]
  scope: Namespaced
  health:
    - condition: Ready=False
      when:
        status.conditions[Ready].reason: [DependencyNotReady, SourceNotReady, Progressing]
      is: InProgress
    # After a rollback, Ready describes the rollback and Released the failure.
    - condition: [Released=False, Ready=False, Stalled=True]
      when:
        status.conditions[Ready].reason: [RollbackSucceeded, UninstallSucceeded]
      is: Failed
    # Ready has the error, and Stalled may only count the attempts.
    - condition: [Ready=False, Stalled=True]
      is: Failed
  relations:
    - meaning: needs
      kind: HelmRelease
      field: spec.dependsOn[*]
    - meaning: needs
      kind: HelmChart
      field: status.helmChart
      format: namespace/name
    - meaning: needs
      field: [spec.chartRef, spec.chart.spec.sourceRef, "spec.valuesFrom[*]"]
    - meaning: manages
      kind: Deployment
      namespace: "{spec.targetNamespace}"
      labels: &released
        helm.toolkit.fluxcd.io/name: "{metadata.name}"
        helm.toolkit.fluxcd.io/namespace: "{metadata.namespace}"
      when: &waits_for_workloads
        spec.kubeConfig: {present: false}
        status.conditions[Ready].message: {contains: [deadline exceeded, timeout, timed out, stalled]}
    - meaning: manages
      kind: StatefulSet
      namespace: "{spec.targetNamespace}"
      labels: *released
      when: *waits_for_workloads
    - meaning: manages
      kind: DaemonSet
      namespace: "{spec.targetNamespace}"
      labels: *released
      when: *waits_for_workloads

- kind: GitRepository
  group: source.toolkit.fluxcd.io
  shortNames: [gitrepo]
  scope: Namespaced
  health: *health
  relations: &credentials
    - meaning: needs
      kind: Secret
      field: [spec.secretRef, spec.certSecretRef, spec.proxySecretRef, spec.verify.secretRef]

- kind: OCIRepository
  group: source.toolkit.fluxcd.io
  shortNames: [ocirepo]
  scope: Namespaced
  health: *health
  relations: *credentials

- kind: Bucket
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  health: *health
  relations: *credentials

- kind: HelmRepository
  group: source.toolkit.fluxcd.io
  shortNames: [helmrepo]
  scope: Namespaced
  health:
    # No controller writes the status of a repository of this type.
    - when:
        spec.type: oci
        status.conditions: {present: false}
      is: Current
    - condition: [Stalled=True, Ready=False]
      is: Failed
  relations: *credentials

- kind: HelmChart
  group: source.toolkit.fluxcd.io
  shortNames: [hc]
  scope: Namespaced
  health: *health
  relations:
    - meaning: needs
      field: spec.sourceRef
