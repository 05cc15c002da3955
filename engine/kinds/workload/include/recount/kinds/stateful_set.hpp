#pragma once

// The StatefulSet kind: its spec, its events and its data.

#include <recount/kinds/detail/child_visibility.hpp>
#include <recount/kinds/detail/ready_pod_counter.hpp>
#include <recount/kinds/pod.hpp>

namespace recount::workload {

// Counts its Pods, in total and by revision, and tracks the progress of a rolling update.
struct StatefulSet {
  static constexpr std::string_view kind = "apps/StatefulSet";
  // The key of the Pod label whose value is the Pod's revision.
  static constexpr const char* revision_label = "controller-revision-hash";

  // Returns the ordinal of a Pod that is named "<set>-<ordinal>", and nullopt for any other name.
  [[nodiscard]] static std::optional<Replicas> ordinal_of(std::string_view pod,
                                                          std::string_view set);

  struct Spec {
    Replicas replicas = 1;
    std::chrono::seconds min_ready{};
    Selector selector;
    bool on_delete = false;  // the update strategy is OnDelete, not RollingUpdate
    Replicas partition = 0;
    Replicas first_ordinal = 0;
    bool parallel = false;  // the Pod management policy is Parallel, not OrderedReady

    RECOUNT_FIELDS(replicas, min_ready, selector, on_delete, partition, first_ordinal, parallel)
    bool operator==(const Spec&) const = default;
  };

  // The StatefulSet's current spec and metadata.
  struct Observed {
    static constexpr Tag tag{"Observed"};
    static constexpr bool changes_spec = true;

    Spec spec;
    // Only the controller knows the names of the revisions. An empty name leaves the stored name
    // unchanged. A host may always leave `current_revision` empty, because the machine sets it when
    // a rolling update finishes.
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
    // The number of Pods at each revision, without the Pods that are being deleted.
    std::map<std::string, Replicas> by_revision;

    RECOUNT_FIELDS(spec, current_revision, update_revision, generation, deleting, sight,
                   reported_counts, replicas, readiness, by_revision)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::workload
