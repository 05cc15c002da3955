#pragma once

#include <recount/kinds/detail/child_visibility.hpp>
#include <recount/kinds/detail/deployment_progress.hpp>
#include <recount/kinds/replica_set.hpp>

namespace recount::workload {

struct Deployment {
  static constexpr std::string_view kind = "apps/Deployment";

  // A number of Pods, or a percentage of those that are wanted.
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
    bool recreate = false;
    Share max_surge;
    Share max_unavailable;
    std::optional<std::chrono::seconds> progress_deadline = std::chrono::seconds(600);
    bool paused = false;

    // How many Pods a rollout may add above `replicas`, and how many may be unavailable.
    [[nodiscard]] Replicas surge() const;
    [[nodiscard]] Replicas allowance() const;

    RECOUNT_FIELDS(replicas, pod_template, selector, recreate, max_surge, max_unavailable,
                   progress_deadline, paused)
    bool operator==(const Spec&) const = default;
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};
    static constexpr bool changes_spec = true;

    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    detail::ChildVisibility sight{};
    // From the report: at first sight of a Deployment that is older than the capture, and whenever
    // its Pods cannot be seen.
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
    std::string new_set;                  // empty if no ReplicaSet has the present template
    std::optional<Failure> sets_failure;  // the new one's, or else an old one's
    std::string newborn_set;              // just created, and not yet taken as progress
    bool rescaled = false;                // no ReplicaSet has answered the change of `replicas` yet

    detail::DeploymentCounts previous;  // what progress is measured against
    detail::ProgressCondition progress;
    std::optional<Failure> failure;

    RECOUNT_FIELDS(spec, generation, deleting, sight, reported_counts, counts, new_set,
                   sets_failure, newborn_set, rescaled, previous, progress, failure)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::workload
