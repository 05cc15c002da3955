#include "engine/kinds/control_plane/machine/counts.hpp"

#include <algorithm>

#include "engine/kinds/control_plane/machine/member.hpp"

namespace recount::control_plane {
namespace {

using detail::CountingRules;
using detail::Provider;

Counts counts_from_report(const detail::ReportedFields& reported) {
  const Replicas updated = reported.updated.value_or(reported.replicas);
  return {.replicas = reported.replicas,
          .updated = updated,
          .outdated = std::max<Replicas>(reported.replicas - updated, 0),
          .ready_machines = reported.ready.value_or(0)};
}

}  // namespace

Counts counts_of(const ControlPlane::Data& data) {
  if (data.is_blind) return counts_from_report(data.seen->claim);
  Counts counts;
  for (const Member& member : members_of(data)) {
    ++counts.replicas;
    counts.updated += int{member.is_updated()};
    counts.outdated += int{member.needs_rollout()};
    counts.ready_machines += int{member.is_ready()};
    counts.available += int{member.is_available()};
  }
  if (data.counting == CountingRules::v1beta2) {
    counts.ready = counts.ready_machines;
  } else if (data.provider == Provider::kubeadm) {
    counts.ready = data.ready_nodes;
  } else {
    counts.ready = data.deleting || !data.has_kubeconfig ? 0 : counts.ready_machines;
  }
  return counts;
}

}  // namespace recount::control_plane
