kind: Rollout
group: argoproj.io
shortNames: [ro]
scope: Namespaced
podTemplate: spec.template
health:
  - condition: InvalidSpec=True
    is: Failed
  - when:
      status.phase: Degraded
      status.abort: true
    is: Failed
    reason: RolloutAborted
    message: "{status.message}"
    since: status.abortedAt
  - when:
      status.phase: Degraded
    is: Failed
    reason: Degraded
    message: "{status.message}"
    since: status.conditions[Progressing].lastTransitionTime
  - when:
      status.phase: Paused
    is: Current
    reason: Paused
    message: "{status.message}"
    paused: true
  # A step may take long by design, and the controller has a deadline of its own.
  - when:
      status.phase: Progressing
    is: InProgress
    reason: Progressing
    message: "{status.message}"
    since: status.conditions[Progressing].lastUpdateTime
    grace: 1h
  - when:
      status.phase: Healthy
    is: Current
relations:
  - meaning: needs
    field: spec.workloadRef
  - meaning: manages
    kind: AnalysisRun
    field:
      - status.canary.currentStepAnalysisRunStatus
      - status.canary.currentBackgroundAnalysisRunStatus
      - status.blueGreen.prePromotionAnalysisRunStatus
      - status.blueGreen.postPromotionAnalysisRunStatus
---
kind: AnalysisRun
group: argoproj.io
shortNames: [ar]
scope: Namespaced
---
kind: Experiment
group: argoproj.io
shortNames: [exp]
scope: Namespaced
