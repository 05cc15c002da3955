kind: GatewayClass
group: gateway.networking.k8s.io
shortNames: [gc]
scope: Cluster
health:
  - condition: Accepted=False
    is: Failed
  - condition: Accepted=Unknown
    is: InProgress
    since: metadata.creationTimestamp
  - condition: Accepted=True
    is: Current
---
kind: Gateway
group: gateway.networking.k8s.io
shortNames: [gtw]
scope: Namespaced
health:
  - condition: Accepted=False
    is: Failed
  - forEach: status.listeners[*]
    condition: [Accepted=False, ResolvedRefs=False, Conflicted=True]
    is: Failed
  - condition: Programmed=False
    when:
      status.conditions[Programmed].reason: {not: [Pending, AddressNotAssigned]}
    is: Failed
  - condition: Programmed=False
    is: InProgress
  # The API server gives these conditions the time 1970 until a controller writes them.
  - condition: [Accepted=Unknown, Programmed=Unknown]
    is: InProgress
    since: metadata.creationTimestamp
  - condition: Programmed=True
    is: Current
relations:
  - meaning: needs
    kind: GatewayClass
    field: spec.gatewayClassName
  - meaning: needs
    kind: Secret
    field: spec.listeners[*].tls.certificateRefs[*]
