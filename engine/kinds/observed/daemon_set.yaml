kind: DaemonSet
group: apps
shortNames: [ds]
scope: Namespaced
podTemplate: spec.template
health:
  - when:
      status.numberAvailable: {lessThan: status.desiredNumberScheduled}
    is: InProgress
    reason: PodsOutstanding
    message: &counts >-
      Of {status.desiredNumberScheduled} Pods, {status.updatedNumberScheduled|0} are updated and
      {status.numberAvailable|0} available.
  # Under OnDelete, old Pods stay until somebody deletes them.
  - when:
      status.updatedNumberScheduled: {lessThan: status.desiredNumberScheduled}
      spec.updateStrategy.type: {not: OnDelete}
    is: InProgress
    reason: PodsOutstanding
    message: *counts
  - when:
      status.desiredNumberScheduled: {present: true}
    is: Current
