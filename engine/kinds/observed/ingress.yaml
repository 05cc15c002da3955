kind: Ingress
group: networking.k8s.io
shortNames: [ing]
scope: Namespaced
# Many controllers never write an address, so the lack of one says nothing.
health:
  - is: Current
relations:
  - meaning: needs
    kind: Service
    field:
      - spec.defaultBackend.service
      - spec.rules[*].http.paths[*].backend.service
  - meaning: needs
    field:
      - spec.defaultBackend.resource
      - spec.rules[*].http.paths[*].backend.resource
  - meaning: needs
    kind: Secret
    field: spec.tls[*].secretName
  - meaning: needs
    kind: IngressClass
    field: spec.ingressClassName
---
kind: IngressClass
group: networking.k8s.io
scope: Cluster
health:
  - is: Current
