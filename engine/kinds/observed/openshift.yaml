kind: ClusterVersion
group: config.openshift.io
shortNames: [cv]
scope: Cluster
---
kind: ClusterOperator
group: config.openshift.io
shortNames: [co]
scope: Cluster
---
kind: MachineConfigPool
group: machineconfiguration.openshift.io
shortNames: [mcp]
scope: Cluster
---
kind: MachineConfig
group: machineconfiguration.openshift.io
shortNames: [mc]
scope: Cluster
collect: false
health:
  - is: Current
---
kind: DeploymentConfig
group: apps.openshift.io
shortNames: [dc]
scope: Namespaced
podTemplate: spec.template
---
kind: Route
group: route.openshift.io
scope: Namespaced
health:
  - forEach: status.ingress[*]
    condition: Admitted=False
    is: Failed
  - forEach: status.ingress[*]
    condition: Admitted=True
    is: Current
relations:
  - meaning: needs
    kind: Service
    forEach: spec.to
    when: &has_traffic
      weight: {not: 0}
  - meaning: needs
    kind: Service
    forEach: spec.alternateBackends[*]
    when: *has_traffic
