kind: Application
group: argoproj.io
shortNames: [app, apps]
scope: Namespaced
health:
  # These conditions have no status. One that is listed holds.
  - forEach: status.conditions[*]
    when:
      type: {contains: Error}
    is: Failed
    reason: "{type}"
    message: "{message}"
    since: lastTransitionTime
  - when:
      status.operationState.phase: [Failed, Error]
      status.sync.status: {not: Synced}
    is: Failed
    reason: SyncFailed
    message: "{status.operationState.message}"
    since: status.operationState.finishedAt
  - forEach: status.resources[*]
    when:
      $.status.health.status: Degraded
      health.status: Degraded
    is: Failed
    reason: Degraded
    message: "{kind}/{name} is Degraded: {health.message|no reason is given}"
    since: $.status.health.lastTransitionTime
  - when:
      status.health.status: Degraded
    is: Failed
    reason: Degraded
    message: "{status.health.message|One of its resources is Degraded.}"
    since: status.health.lastTransitionTime
  - when:
      status.operationState.phase: [Running, Terminating]
    is: InProgress
    reason: Syncing
    message: "{status.operationState.message}"
    since: status.operationState.startedAt
  - forEach: status.resources[*]
    when:
      $.status.health.status: [Progressing, Missing]
      health.status: {sameAs: $.status.health.status}
    is: InProgress
    reason: "{health.status}"
    message: "{kind}/{name} is {health.status}. {health.message}"
    since: $.status.health.lastTransitionTime
  - when:
      status.health.status: [Progressing, Missing]
    is: InProgress
    reason: "{status.health.status}"
    since: status.health.lastTransitionTime
  - when:
      status.health.status: Suspended
    is: Current
    reason: Suspended
    paused: true
  - when:
      status.health.status: Healthy
      status.sync.status: OutOfSync
    is: Current
    reason: OutOfSync
  - when:
      status.health.status: Healthy
    is: Current
relations:
  # The resources must be in this cluster, and they explain no error of Argo CD's own.
  - meaning: manages
    field: status.resources[*]
    when:
      spec.destination.server: [null, "https://kubernetes.default.svc"]
      spec.destination.name: [null, in-cluster]
      status.conditions[*].type: {not: [ComparisonError, InvalidSpecError]}
  - meaning: needs
    kind: AppProject
    field: spec.project
---
kind: ApplicationSet
group: argoproj.io
shortNames: [appset, appsets]
scope: Namespaced
health:
  - condition: ErrorOccurred=True
    is: Failed
  - condition: RolloutProgressing=True
    is: InProgress
  - condition: ResourcesUpToDate=True
    is: Current
---
kind: AppProject
group: argoproj.io
shortNames: [appproj, appprojs]
scope: Namespaced
health:
  - is: Current
