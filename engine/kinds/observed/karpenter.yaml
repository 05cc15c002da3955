- kind: NodePool
  group: karpenter.sh
  scope: Cluster
  health:
    - condition: [ValidationSucceeded=False, NodeClassReady=False, NodeRegistrationHealthy=False,
                  Ready=False]
      is: Failed
    # NodeRegistrationHealthy is Unknown until the pool has launched a Node.
    - condition: Ready=True
      is: Current
  relations:
    - meaning: needs
      field: spec.template.spec.nodeClassRef

- kind: NodeClaim
  group: karpenter.sh
  scope: Cluster
  health:
    # A launch that failed, and will be tried again, leaves Launched Unknown.
    - condition: [Launched=False, Launched=Unknown]
      when:
        status.conditions[Launched].reason: {not: AwaitingReconciliation}
      is: Failed
    - condition: [Launched=Unknown, Registered=False, Registered=Unknown, Initialized=False,
                  Initialized=Unknown]
      is: InProgress
      grace: 15m
    - condition: Ready=True
      is: Current
  relations:
    - meaning: needs
      field: spec.nodeClassRef
    - meaning: manages
      kind: Node
      field: status.nodeName

- kind: EC2NodeClass
  group: karpenter.k8s.aws
  shortNames: [ec2nc, ec2ncs]
  scope: Cluster

- kind: AKSNodeClass
  group: karpenter.azure.com
  shortNames: [aksnc, aksncs]
  scope: Cluster
