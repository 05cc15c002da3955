#pragma once

// The layouts in which release 1.0 stored a ReplicaSet's event and data. They must not change.

#include <recount/kinds/replica_set.hpp>

namespace recount::workload {

struct ReplicaSet::ObservedV1 {
  static constexpr Tag tag{"Observed"};

  Spec spec;
  std::optional<Generation> generation;
  std::optional<Time> created;
  Labels labels;
  bool deleting = false;
  detail::ChildVisibility sight{};
  std::optional<Failure> reported_failure;
  std::optional<detail::ReportedCounts> reported_counts;

  RECOUNT_FIELDS(spec, generation, created, labels, deleting, sight, reported_failure,
                 reported_counts)
};

struct ReplicaSet::DataV1 {
  Spec spec;
  std::optional<Generation> generation;
  std::optional<Time> created;
  Labels labels;
  bool deleting = false;
  detail::ChildVisibility sight{};
  std::optional<detail::ReportedCounts> reported_counts;
  std::optional<Failure> failure;
  Replicas replicas = 0;
  Replicas fully_labeled = 0;
  Replicas terminating = 0;
  Replicas found_pods = 0;
  detail::ReadyPodCounter readiness;

  RECOUNT_FIELDS(spec, generation, created, labels, deleting, sight, reported_counts, failure,
                 replicas, fully_labeled, terminating, found_pods, readiness)
  bool operator==(const DataV1&) const = default;
};

}  // namespace recount::workload
