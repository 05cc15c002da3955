#include "engine/kinds/release/adapter/cause_order.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <recount/kinds/cluster_version.hpp>

#include "engine/kinds/release/adapter/operator_diagnosis.hpp"

namespace recount::release {
namespace {

using incident::Cause;
using incident::Rank;
using incident::ResourceView;

bool is_cluster_version(const incident::ResourceId& resource) {
  return is_of_kind(resource.name, ClusterVersion::kind);
}

bool concerns_cluster_version(const incident::Cause& cause) {
  return is_cluster_version(cause.subject) ||
         std::ranges::any_of(cause.victims, is_cluster_version);
}

bool concerns_release(const Cause& cause) {
  return concerns_cluster_version(cause) || is_of_kind(cause.subject.name, ClusterOperator::kind);
}

bool is_updating(const incident::ClusterView& cluster) {
  return std::ranges::any_of(cluster.list(ClusterVersion::kind), [](const ResourceView& version) {
    return effective_status(version).is_true("Progressing");
  });
}

// Returns the earliest time at which the cause may have begun. A Node is marked as not ready up to
// a minute after it stops. If it then restarts and its kubelet reports that it is not ready, that
// time moves again.
std::optional<Time> earliest_start(const Cause& cause) {
  using namespace std::chrono_literals;
  if (!cause.since || cause.rank != Rank::infrastructure) return cause.since;
  return *cause.since - (cause.message.find("KubeletNotReady") != std::string::npos ? 5min : 1min);
}

bool began_before(const Cause& cause, std::optional<Time> time) {
  return cause.since && cause.since < time;
}

}  // namespace

void order_causes(const incident::ClusterView& cluster, std::vector<Cause>& causes) {
  const auto others = std::ranges::stable_partition(causes, [](const Cause& cause) {
    return concerns_cluster_version(cause) && cause.rank < Rank::delay;
  });
  const std::ranges::subrange blockers(causes.begin(), others.begin());
  std::ranges::stable_sort(blockers, {}, [](const Cause& cause) {
    return std::tuple(cause.rank, cause.rank == Rank::symptom ? 0 : -std::ssize(cause.victims),
                      cause.since.value_or(Time::max()));
  });
  // An operator that failed before the most likely cause began was already blocking the update.
  if (!blockers.empty() && is_updating(cluster)) {
    const std::optional<Time> start = earliest_start(blockers.front());
    std::ranges::stable_partition(blockers, [&](const Cause& cause) {
      return cause.rank == Rank::symptom && began_before(cause, start);
    });
  }
  std::vector<const Cause*> independent;
  for (Cause& cause : causes | std::views::filter(concerns_release)) {
    cause.may_be_victim = cause.rank >= Rank::symptom && !cause.is_root_cause &&
                          std::ranges::any_of(independent, [&](const Cause* earlier) {
                            return !began_before(cause, earliest_start(*earlier));
                          });
    if (!cause.may_be_victim && concerns_cluster_version(cause)) independent.push_back(&cause);
  }
}

}  // namespace recount::release
