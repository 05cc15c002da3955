- kind: HTTPRoute
  group: gateway.networking.k8s.io
  scope: Namespaced
  health: &health
    - forEach: status.parents[*]
      condition: [Accepted=False, ResolvedRefs=False, PartiallyInvalid=True]
      is: Failed
    - forEach: status.parents[*]
      condition: Accepted=Unknown
      is: InProgress
    - forEach: status.parents[*]
      condition: Accepted=True
      is: Current
    - when:
        spec.parentRefs: {present: true}
      is: Unknown
      reason: NotReported
      message: No Gateway has reported on it.
  relations: &relations
    - meaning: needs
      kind: Gateway
      field: spec.parentRefs[*]
    - meaning: needs
      kind: Service
      forEach: spec.rules[*].backendRefs[*]
      when:
        weight: {not: 0}
- kind: GRPCRoute
  group: gateway.networking.k8s.io
  scope: Namespaced
  health: *health
  relations: *relations
- kind: TLSRoute
  group: gateway.networking.k8s.io
  scope: Namespaced
  health: *health
  relations: *relations
- kind: TCPRoute
  group: gateway.networking.k8s.io
  scope: Namespaced
  health: *health
  relations: *relations
- kind: UDPRoute
  group: gateway.networking.k8s.io
  scope: Namespaced
  health: *health
  relations: *relations
