#pragma once

#include <recount/kinds/detail/child_visibility.hpp>
#include <recount/kinds/detail/ready_pod_counter.hpp>
#include <recount/kinds/pod.hpp>

namespace recount::workload {

struct StatefulSet {
  static constexpr std::string_view kind = "apps/StatefulSet";
  // The label of a Pod that names its revision.
  static constexpr const char* revision_label = "controller-revision-hash";

  // Nothing unless the Pod is named "<set>-<ordinal>".
  [[nodiscard]] static std::optional<Replicas> ordinal_of(std::string_view pod,
                                                          std::string_view set);

  struct Spec {
    Replicas replicas = 1;
    std::chrono::seconds min_ready{};
    Selector selector;
    bool on_delete = false;  // the update strategy; otherwise it is RollingUpdate
    Replicas partition = 0;
    Replicas first_ordinal = 0;
    bool parallel = false;  // the Pod management policy; otherwise it is OrderedReady

    RECOUNT_FIELDS(replicas, min_ready, selector, on_delete, partition, first_ordinal, parallel)
    bool operator==(const Spec&) const = default;
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};
    static constexpr bool changes_spec = true;

    Spec spec;
    // Only the controller knows the names of the revisions. An empty one stays as it was. A host
    // may always leave the current one empty: the machine moves it when a rolling update ends.
    std::string current_revision;
    std::string update_revision;
    std::optional<Generation> generation;
    bool deleting = false;
    detail::ChildVisibility sight{};
    std::optional<detail::ReportedCounts> reported_counts;

    RECOUNT_FIELDS(spec, current_revision, update_revision, generation, deleting, sight,
                   reported_counts)
  };

  using Events = recount::Events<Observed, Scaled, DeletionStarted, Child<Pod>>;

  // Only `spec` and `deleting` are public.
  struct Data {
    Spec spec;
    std::string current_revision;
    std::string update_revision;
    std::optional<Generation> generation;
    bool deleting = false;
    detail::ChildVisibility sight{};
    std::optional<detail::ReportedCounts> reported_counts;
    Replicas replicas = 0;
    detail::ReadyPodCounter readiness;
    std::map<std::string, Replicas> by_revision;  // of the Pods that are not being deleted

    RECOUNT_FIELDS(spec, current_revision, update_revision, generation, deleting, sight,
                   reported_counts, replicas, readiness, by_revision)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::workload
