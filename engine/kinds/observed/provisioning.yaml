# Machines derive the health of all these kinds but ClusterTemplate.
- {kind: ProvisioningRequest, group: clcm.openshift.io, shortNames: [oranpr], scope: Cluster}
- {kind: ProvisioningRequest, group: o2ims.provisioning.oran.org, shortNames: [oranpr], scope: Cluster}
- {kind: ClusterTemplate, group: clcm.openshift.io, scope: Namespaced}
- {kind: NodeAllocationRequest, group: clcm.openshift.io, shortNames: [nar], scope: Namespaced}
- {kind: ManagedCluster, group: cluster.open-cluster-management.io, shortNames: [mcl], scope: Cluster}
- {kind: Policy, group: policy.open-cluster-management.io, shortNames: [plc], scope: Namespaced}
