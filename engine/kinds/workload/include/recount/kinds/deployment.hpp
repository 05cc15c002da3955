#pragma once

// The Deployment kind: its spec, its events and its data.

#include <recount/kinds/detail/child_visibility.hpp>
#include <recount/kinds/detail/deployment_progress.hpp>
#include <recount/kinds/replica_set.hpp>

namespace recount::workload {

// Sums the counts of its ReplicaSets, and derives the conditions Available, Progressing and
// ReplicaFailure from them.
struct Deployment {
  static constexpr std::string_view kind = "apps/Deployment";

  // A value of `maxSurge` or `maxUnavailable`: a number of Pods, or a percentage of `replicas`.
  struct Share {
    std::int64_t value = 25;
    bool percent = true;

    RECOUNT_FIELDS(value, percent)
    bool operator==(const Share&) const = default;
  };

  struct Spec {
    Replicas replicas = 1;
    TemplateId pod_template{};
    Selector selector;
    bool recreate = false;  // the strategy is Recreate, not RollingUpdate
    Share max_surge;
    Share max_unavailable;
    std::optional<std::chrono::seconds> progress_deadline = std::chrono::seconds(600);
    bool paused = false;

    // How many Pods a rollout may add above `replicas`. A percentage is rounded up.
    [[nodiscard]] Replicas surge() const;
    // How many Pods may be unavailable during a rollout. A percentage is rounded down.
    [[nodiscard]] Replicas allowance() const;

    RECOUNT_FIELDS(replicas, pod_template, selector, recreate, max_surge, max_unavailable,
                   progress_deadline, paused)
    bool operator==(const Spec&) const = default;
  };

  // The Deployment's current spec and metadata.
  struct Observed {
    static constexpr Tag tag{"Observed"};
    static constexpr bool changes_spec = true;

    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    detail::ChildVisibility sight{};
    // Copied from the reported status in two cases: on the first observation of a Deployment that
    // was created before the capture began, and whenever the capture lacks its Pods.
    std::optional<detail::ReportedConditions> reported_history;
    std::optional<detail::ReportedCounts> reported_counts;

    RECOUNT_FIELDS(spec, generation, deleting, sight, reported_history, reported_counts)
  };

  using Events =
      recount::Events<Observed, Scaled, DeletionStarted, CreateFailed, Child<ReplicaSet>>;

  // Only `spec` and `deleting` are public.
  struct Data {
    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    detail::ChildVisibility sight{};
    std::optional<detail::ReportedCounts> reported_counts;

    detail::DeploymentCounts counts;
    // The name of the new ReplicaSet. Empty if no ReplicaSet has the current pod template.
    std::string new_set;
    // The ReplicaFailure of the new ReplicaSet or, if that has none, of an old ReplicaSet.
    std::optional<Failure> sets_failure;
    // The name of a ReplicaSet that was just created, until the Progressing condition records it.
    std::string newborn_set;
    // Whether `spec.replicas` has changed and no ReplicaSet has changed since.
    bool rescaled = false;

    // The counts before the latest change. Progress is measured against them.
    detail::DeploymentCounts previous;
    detail::ProgressCondition progress;
    std::optional<Failure> failure;

    RECOUNT_FIELDS(spec, generation, deleting, sight, reported_counts, counts, new_set,
                   sets_failure, newborn_set, rescaled, previous, progress, failure)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::workload
