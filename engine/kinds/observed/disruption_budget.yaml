kind: PodDisruptionBudget
group: policy
shortNames: [pdb]
scope: Namespaced
health:
  - condition: DisruptionAllowed=False
    when:
      status.conditions[DisruptionAllowed].reason: SyncFailed
    is: Failed
  # A budget that allows no disruption does its job. It matters only once it blocks a drain.
  - when:
      status.disruptionsAllowed: {lessThan: 1}
      status.expectedPods: {greaterThan: 0}
    is: Current
    reason: NoDisruptionAllowed
    message: "{status.currentHealthy|0} Pods are healthy, and it requires {status.desiredHealthy|0}."
    since: status.conditions[DisruptionAllowed].lastTransitionTime
  - is: Current
relations:
  - meaning: selects
    kind: Pod
    selector: spec.selector
