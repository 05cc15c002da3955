#pragma once

// The ReplicaSet kind: its spec, its events, its data, and the summary that its Deployment sees.

#include <recount/kinds/detail/child_visibility.hpp>
#include <recount/kinds/detail/ready_pod_counter.hpp>
#include <recount/kinds/pod.hpp>

namespace recount::workload {

// Counts its Pods, and derives the ReplicaFailure condition from failed creates and deletes.
struct ReplicaSet {
  static constexpr std::string_view kind = "apps/ReplicaSet";

  struct Spec {
    Replicas replicas = 1;
    std::chrono::seconds min_ready{};
    Selector selector;
    Labels template_labels;
    TemplateId pod_template{};

    RECOUNT_FIELDS(replicas, min_ready, selector, template_labels, pod_template)
    bool operator==(const Spec&) const = default;
  };

  // The layouts that release 1.0 stored. Not public.
  struct ObservedV1;
  struct DataV1;

  // The ReplicaSet's current spec and metadata.
  struct Observed {
    static constexpr Tag tag{"Observed", 2};
    static constexpr bool changes_spec = true;

    Spec spec;
    std::optional<Generation> generation;
    std::optional<Time> created;
    Labels labels;
    bool deleting = false;
    detail::ChildVisibility sight{};
    // Copied from the reported status in two cases: on the first observation of a ReplicaSet that
    // was created before the capture began, and whenever the capture lacks its Pods.
    std::optional<Failure> reported_failure;
    std::optional<detail::ReportedCounts> reported_counts;
    // The annotation deployment.kubernetes.io/revision. A host may leave it out.
    std::optional<std::int64_t> revision;

    RECOUNT_FIELDS(spec, generation, created, labels, deleting, sight, reported_failure,
                   reported_counts, revision)

    using Previous = ObservedV1;
    static Observed upgrade(const ObservedV1& old);
  };

  using Events =
      recount::Events<Observed, Scaled, DeletionStarted, CreateFailed, DeleteFailed, Child<Pod>>;

  // Only `spec` and `deleting` are public.
  struct Data {
    static constexpr Tag tag{"ReplicaSet", 2};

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
    // How many Pods that were created before the capture began have been linked so far. The
    // Deployment uses this count to avoid mistaking such Pods for progress.
    Replicas found_pods = 0;
    detail::ReadyPodCounter readiness;
    std::optional<std::int64_t> revision;

    RECOUNT_FIELDS(spec, generation, created, labels, deleting, sight, reported_counts, failure,
                   replicas, fully_labeled, terminating, found_pods, readiness, revision)
    bool operator==(const Data&) const = default;

    using Previous = DataV1;
    static Data upgrade(const DataV1& old);
  };

  // What the ReplicaSet's Deployment sees of it.
  struct Summary {
    Replicas size = 0;  // the desired number of Pods, from `spec.replicas`
    Replicas replicas = 0;
    Replicas ready = 0;
    Replicas available = 0;
    Replicas terminating = 0;
    Replicas found_pods = 0;
    TemplateId pod_template{};
    std::optional<Time> created;
    std::optional<Failure> failure;
    Labels labels;
    std::optional<std::int64_t> revision;

    bool operator==(const Summary&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::workload
