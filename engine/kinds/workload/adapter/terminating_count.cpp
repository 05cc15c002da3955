#include "engine/kinds/workload/adapter/terminating_count.hpp"

#include <recount/kinds/deployment.hpp>

namespace recount::workload {

void add_terminating_count(const incident::ResourceView& owner, Status& derived) {
  constexpr const char* name = "terminatingReplicas";
  if (!owner.reported().count(name) || derived.count(name) || derived.counts.empty()) return;
  if (const auto* set = owner.data<ReplicaSet>())
    derived.counts.emplace_back(name, set->terminating);
  if (const auto* deployment = owner.data<Deployment>())
    derived.counts.emplace_back(name, deployment->counts.terminating);
}

}  // namespace recount::workload
