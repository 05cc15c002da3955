#pragma once

// The rules of `recount why` for those of Kubernetes' own kinds that have no machine, and whose
// health depends on more than one object. The YAML files beside this folder have the other rules.

#include "engine/incident/why/diagnosis.hpp"

namespace recount::observed {

void diagnose_node(const incident::ResourceView& node, incident::Diagnosis& diagnosis);
// Adds the problem of a cordoned Node whose Pods cannot be evicted.
void diagnose_drain(const incident::ResourceView& node, incident::Diagnosis& diagnosis);
// Adds the problem of a Pod whose eviction an audit log shows to be refused.
void diagnose_eviction(const incident::ResourceView& pod, incident::Diagnosis& diagnosis);

void diagnose_service(const incident::ResourceView& service, incident::Diagnosis& diagnosis);
// For an Ingress, a route, a webhook or an APIService, which sends requests to Services.
void diagnose_service_client(const incident::ResourceView& client, incident::Diagnosis& diagnosis);

void diagnose_claim(const incident::ResourceView& claim, incident::Diagnosis& diagnosis);
void diagnose_namespace(const incident::ResourceView& space, incident::Diagnosis& diagnosis);
void diagnose_autoscaler(const incident::ResourceView& autoscaler, incident::Diagnosis& diagnosis);

}  // namespace recount::observed
