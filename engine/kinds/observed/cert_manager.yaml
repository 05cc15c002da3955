# A Certificate owns its CertificateRequests, which own Orders, which own Challenges.
- kind: Certificate
  group: cert-manager.io
  shortNames: [cert, certs]
  scope: Namespaced
  health:
    - condition: Issuing=False
      when:
        status.lastFailureTime: {present: true}
      is: Failed
    - condition: Ready=False
      when:
        status.conditions[Ready].reason: Expired
      is: Failed
    - condition: Issuing=True
      is: InProgress
    - condition: Ready=False
      is: Failed
  relations: &issuer
    - meaning: needs
      kind: Issuer
      group: cert-manager.io
      field: spec.issuerRef

- kind: CertificateRequest
  group: cert-manager.io
  shortNames: [cr, crs]
  scope: Namespaced
  health:
    - condition: [Denied=True, InvalidRequest=True]
      is: Failed
    - condition: Ready=False
      when:
        status.conditions[Ready].reason: Pending
      is: InProgress
    - condition: Ready=False
      is: Failed
  relations: *issuer

- kind: Order
  group: acme.cert-manager.io
  scope: Namespaced
  health:
    - &failed
      when:
        status.state: [invalid, errored, expired]
      is: Failed
      reason: "{status.state}"
      message: "{status.reason}"
      since: status.failureTime
    - &valid
      when:
        status.state: valid
      is: Current
    - &pending
      is: InProgress
      reason: Pending
      message: "{status.reason}"
      since: metadata.creationTimestamp
  relations: *issuer

- kind: Challenge
  group: acme.cert-manager.io
  scope: Namespaced
  health:
    - *failed
    - *valid
    # Until the challenge is presented, its reason is the error that prevents that.
    - when:
        status.presented: {not: true}
        status.reason: {present: true}
      is: Failed
      reason: NotPresented
      message: "{status.reason}"
      since: metadata.creationTimestamp
    - *pending
  relations: *issuer

- kind: Issuer
  group: cert-manager.io
  shortNames: [iss]
  scope: Namespaced
  health: &ready
    - condition: Ready=False
      is: Failed
  relations:
    - meaning: needs
      kind: Secret
      field: spec.ca.secretName

- kind: ClusterIssuer
  group: cert-manager.io
  shortNames: [ciss]
  scope: Cluster
  health: *ready
