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
  # Old versions of Kubernetes write no lastSuccessfulTime, so its absence shows nothing.
  - when:
      status.active: {present: false}
      status.lastSuccessfulTime: {present: true}
      status.lastScheduleTime: {present: true, greaterThan: status.lastSuccessfulTime}
    is: Failed
    reason: LastRunUnsuccessful
    message: "The run of {status.lastScheduleTime} failed or was deleted. The last success was at {status.lastSuccessfulTime}."
    since: status.lastScheduleTime
  - is: Current
relations:
  - meaning: manages
    kind: Job
    field: status.active[*]
