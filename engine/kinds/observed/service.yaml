kind: Service
group: ""
shortNames: [svc]
scope: Namespaced
health:
  - when:
      spec.type: LoadBalancer
      status.loadBalancer.ingress: {present: false}
    is: InProgress
    reason: NoAddress
    message: Its load balancer has no address.
    grace: 10m
  - is: Current
relations:
  - meaning: selects
    kind: Pod
    selector: spec.selector
    when:
      spec.selector: {present: true}
      spec.type: {not: ExternalName}
  - meaning: manages
    kind: EndpointSlice
    labels:
      kubernetes.io/service-name: "{metadata.name}"
---
kind: EndpointSlice
group: discovery.k8s.io
scope: Namespaced
health:
  - is: Current
relations:
  - meaning: selects
    kind: Pod
    field: endpoints[*].targetRef
---
kind: Endpoints
group: ""
plural: endpoints
shortNames: [ep]
scope: Namespaced
collect: false
health:
  - is: Current
---
kind: NetworkPolicy
group: networking.k8s.io
shortNames: [netpol]
scope: Namespaced
collect: false
health:
  - is: Current
