#pragma once

#include <chrono>
#include <map>
#include <set>

#include <recount/kinds/cluster_machine.hpp>
#include <recount/kinds/detail/control_plane_data.hpp>

namespace recount::control_plane {

// With none of these chosen, an object's own shape picks one, and a host gets `fixed`.
inline constexpr Profile legacy_counts{
    .name = "legacy",
    .about = "a Machine that is being deleted counts as updated, as up to RKE2's provider 0.11",
    .choice = "a control plane's counts"};
inline constexpr Profile fixed_counts{.name = "fixed",
                                      .about = "it never does; the default for v1beta1 objects",
                                      .choice = legacy_counts.choice};
inline constexpr Profile v1beta2_counts{
    .name = "v1beta2",
    .about = "counts UpToDate, Ready and Available Machines; the default for v1beta2 objects",
    .choice = legacy_counts.choice};

using Replicas = std::int64_t;

// An RKE2ControlPlane or, if the kind in its name says so, a KubeadmControlPlane.
struct ControlPlane {
  static constexpr std::string_view kind = "controlplane.cluster.x-k8s.io/RKE2ControlPlane";
  static constexpr std::string_view kubeadm_kind =
      "controlplane.cluster.x-k8s.io/KubeadmControlPlane";

  struct Spec {
    Recipe recipe;
    Replicas replicas = 1;
    Replicas max_surge = 1;
    std::string cluster;  // if given, a Machine of another cluster does not count
    std::optional<std::set<std::string>> failure_domains;  // if not given, those of its Machines
    bool has_external_etcd = false;
    bool paused = false;
    // These two are Kubeadm's. A Machine is outdated once that time has come, if it is older; and
    // from that long before its certificates expire.
    std::optional<Time> rollout_after;
    std::optional<std::chrono::days> renew_before;

    RECOUNT_FIELDS(recipe, replicas, max_surge, cluster, failure_domains, has_external_etcd, paused,
                   rollout_after, renew_before)
    bool operator==(const Spec&) const = default;
  };

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Spec spec;

    RECOUNT_FIELDS(spec)
  };

  // Only `spec.replicas` changed, as through the scale subresource.
  struct Scaled {
    static constexpr Tag tag{"Scaled"};
    static constexpr bool changes_spec = true;

    Replicas replicas = 0;

    RECOUNT_FIELDS(replicas)
  };

  // What a host found in the workload cluster.
  struct Probed {
    static constexpr Tag tag{"Probed"};

    bool initialized = true;  // never undone
    bool has_kubeconfig = true;
    std::optional<Replicas> ready_nodes;  // Kubeadm's readyReplicas; 0 if it cannot be reached

    RECOUNT_FIELDS(initialized, has_kubeconfig, ready_nodes)
  };

  // From a capture. Neither it nor Reported is public.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    bool is_v1beta2 = false;
    // After how many of its Machines the capture has shown all that it will list. Nothing if it may
    // never list them, as an audit log shows only those that change.
    std::optional<Replicas> machines_listed;
    detail::ReportedFields claim;

    RECOUNT_FIELDS(spec, generation, deleting, is_v1beta2, machines_listed, claim)
    bool operator==(const Observed&) const = default;
  };

  using Events =
      recount::Events<Specified, Scaled, Probed, DeletionStarted, Observed, Child<ClusterMachine>>;

  // Only `spec` and `deleting` are public.
  struct Data {
    detail::Provider provider{};
    detail::CountingRules counting{};
    Spec spec;
    bool deleting = false;
    bool initialized = false;
    bool has_kubeconfig = true;
    std::optional<Replicas> ready_nodes;
    std::map<std::string, ClusterMachine::Summary> machines;  // by name; all that are linked to it
    std::optional<Time> outdated_until;  // the latest time that outdated a Machine, and has come
    std::optional<Condition> resized;

    std::optional<Observed> seen;
    bool is_blind = false;  // some of its Machines are not in the capture, or not yet
    // While it is blind: those that are older than the capture, and younger than the report.
    Replicas machines_found = 0;
    Replicas machines_unreported = 0;

    RECOUNT_FIELDS(provider, counting, spec, deleting, initialized, has_kubeconfig, ready_nodes,
                   machines, outdated_until, resized, seen, is_blind, machines_found,
                   machines_unreported)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

// One Machine is created or deleted at a time.
struct Step {
  enum class Action : std::uint8_t { none, wait, create, remove };
  friend constexpr auto names(Action /*unused*/) {
    return std::array{"none", "wait", "create", "delete"};
  }

  Action action{};
  std::string machine;                 // the one to delete
  std::string failure_domain;          // in which to create one
  std::vector<std::string> waits_for;  // in words

  // Whether to take it now.
  [[nodiscard]] bool is_due() const { return action != Action::none && waits_for.empty(); }
  bool operator==(const Step&) const = default;
};

// Remediation, in-place updates and the deletion of the whole control plane are not its business.
[[nodiscard]] Step next_step(const ControlPlane::Data& data);
// "create a Machine in zone-a", "delete cp-1", "wait" or "none".
[[nodiscard]] std::string to_string(const Step& step);

}  // namespace recount::control_plane
