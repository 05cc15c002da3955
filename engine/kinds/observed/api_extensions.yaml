- kind: APIService
  group: apiregistration.k8s.io
  scope: Cluster
  health:
    - condition: Available=False
      is: Failed
    - condition: Available=True
      is: Current
  relations:
    - meaning: needs
      kind: Service
      field: spec.service

- kind: ValidatingWebhookConfiguration
  group: admissionregistration.k8s.io
  scope: Cluster
  health:
    - is: Current
  relations: &webhook_services
    - meaning: needs
      kind: Service
      forEach: webhooks[*]
      when:
        failurePolicy: {not: Ignore}
      field: clientConfig.service
    - meaning: needs
      kind: Service
      forEach: webhooks[*]
      when:
        failurePolicy: Ignore
      field: clientConfig.service
      optional: true

- kind: MutatingWebhookConfiguration
  group: admissionregistration.k8s.io
  scope: Cluster
  health:
    - is: Current
  relations: *webhook_services

# Their schemas make CustomResourceDefinitions too large to collect by default.
- kind: CustomResourceDefinition
  group: apiextensions.k8s.io
  shortNames: [crd, crds]
  scope: Cluster
  collect: false
  health:
    - condition: NamesAccepted=False
      is: Failed
    - condition: Established=False
      is: InProgress
    # The API server still serves the kind, but may not prune, default or publish its fields.
    - condition: NonStructuralSchema=True
      is: Unknown
    - condition: Established=True
      is: Current
  relations:
    - meaning: needs
      kind: Service
      field: spec.conversion.webhook.clientConfig.service
