#include "engine/kinds/release/adapter/cause_order.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <recount/kinds/cluster_version.hpp>

#include "engine/kinds/release/adapter/status_detail.hpp"
#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

using incident::Rank;
using incident::ResourceView;

// Returns false only if an update is in progress and has not got to this operator yet.
bool has_update_reached(const ResourceView& component) {
  for (const ResourceView& parent : component.parents()) {
    const Data* version = parent.data<ClusterVersion>();
    const std::string& name = component.name().name;
    if (version == nullptr || version->pass.mode != Mode::updating ||
        !version->operators.contains(name))
      continue;
    const ClusterOperator::Summary& seen = version->operators.at(name);
    const std::optional<std::size_t> gate = position_of_gate(version->payload, name);
    return seen.version() == version->target.version ||
           (gate && version->pass.fates[*gate] != Fate::blocked) ||
           (seen.has("Progressing", Truth::yes) && !version->history.empty() &&
            seen.condition("Progressing")->last_transition > version->history.front().started);
  }
  return true;
}

bool is_cluster_version(const incident::ResourceId& resource) {
  return is_of_kind(resource.name, ClusterVersion::kind);
}

bool concerns_cluster_version(const incident::Cause& cause) {
  return is_cluster_version(cause.subject) ||
         std::ranges::any_of(cause.victims, is_cluster_version);
}

}  // namespace

void order_causes(const incident::ClusterView& cluster, std::vector<incident::Cause>& causes) {
  const auto others = std::ranges::stable_partition(causes, [](const incident::Cause& cause) {
    return concerns_cluster_version(cause) && cause.rank < Rank::delay;
  });
  std::ranges::stable_sort(causes.begin(), others.begin(), {}, [&](const incident::Cause& cause) {
    const bool is_symptom = cause.rank == Rank::symptom;
    const std::optional<ResourceView> subject = cluster.find(cause.subject.name);
    return std::tuple(cause.rank, is_symptom && subject && !has_update_reached(*subject),
                      is_symptom ? 0 : -std::ssize(cause.victims),
                      cause.since.value_or(Time::max()));
  });
  for (bool is_first = true;
       incident::Cause & cause : causes | std::views::filter(concerns_cluster_version)) {
    cause.may_be_victim =
        !std::exchange(is_first, false) && cause.rank >= Rank::symptom && !cause.is_root_cause;
  }
}

}  // namespace recount::release
