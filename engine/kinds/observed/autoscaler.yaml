kind: HorizontalPodAutoscaler
group: autoscaling
shortNames: [hpa]
scope: Namespaced
health:
  - condition: AbleToScale=False
    when:
      status.conditions[AbleToScale].reason: {contains: Failed}
    is: Failed
  # Scaling is disabled while the target has no replicas.
  - condition: ScalingActive=False
    when:
      status.conditions[ScalingActive].reason: ScalingDisabled
    is: Current
    paused: true
  # New Pods have no metrics for a minute or two.
  - condition: ScalingActive=False
    is: Failed
    grace: 2m
  - condition: ScalingLimited=True
    when:
      status.conditions[ScalingLimited].reason: TooManyReplicas
    is: Current
  - is: Current
relations:
  - meaning: scales
    field: spec.scaleTargetRef
