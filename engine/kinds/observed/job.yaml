kind: Job
group: batch
scope: Namespaced
podTemplate: spec.template
health:
  # FailureTarget and SuccessCriteriaMet give the outcome while the last Pods are stopping.
  - condition: [Failed=True, FailureTarget=True]
    is: Failed
  - condition: [Complete=True, SuccessCriteriaMet=True]
    is: Current
  - when:
      spec.suspend: true
    is: Current
    reason: Suspended
    since: status.conditions[Suspended].lastTransitionTime
    paused: true
  - is: InProgress
    reason: NotComplete
    since: status.startTime
---
kind: CronJob
group: batch
shortNames: [cj]
scope: Namespaced
podTemplate: spec.jobTemplate.spec.template
health:
  - when:
      spec.suspend: true
    is: Current
    reason: Suspended
    paused: true
  - is: Current
relations:
  - meaning: manages
    kind: Job
    field: status.active[*]
