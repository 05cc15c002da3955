#pragma once

// The Cluster API control plane kind, and the function that tells its controller what to do next.

#include <chrono>
#include <map>
#include <set>

#include <recount/kinds/cluster_machine.hpp>
#include <recount/kinds/detail/control_plane_data.hpp>

namespace recount::control_plane {

// These profiles select the rules for counting Machines. If none is chosen, a captured v1beta2
// object gets `v1beta2`. Any other control plane, including a driven one, gets `fixed`.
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

// Counts its Machines and compares them with its spec. It follows Kubeadm's rules if the kind in
// its name is KubeadmControlPlane, and RKE2's rules otherwise.
struct ControlPlane {
  static constexpr std::string_view kind = "controlplane.cluster.x-k8s.io/RKE2ControlPlane";
  static constexpr std::string_view kubeadm_kind =
      "controlplane.cluster.x-k8s.io/KubeadmControlPlane";

  struct Spec {
    Recipe recipe;
    Replicas replicas = 1;
    Replicas max_surge = 1;
    std::string cluster;  // if not empty, Machines of other clusters are not counted
    // If not set, the failure domains of the existing Machines are used.
    std::optional<std::set<std::string>> failure_domains;
    bool has_external_etcd = false;
    bool paused = false;
    // Kubeadm only. When this time comes, every Machine that was created before it becomes
    // outdated.
    std::optional<Time> rollout_after;
    // Kubeadm only. A Machine becomes outdated this long before its certificates expire.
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

  // Changes only `spec.replicas`, as a write to the scale subresource does.
  struct Scaled {
    static constexpr Tag tag{"Scaled"};
    static constexpr bool changes_spec = true;

    Replicas replicas = 0;

    RECOUNT_FIELDS(replicas)
  };

  // The result of a host's check of the workload cluster.
  struct Probed {
    static constexpr Tag tag{"Probed"};

    bool initialized = true;  // once true, it stays true
    bool has_kubeconfig = true;
    // The number of ready Nodes, which Kubeadm reports as readyReplicas. Send 0 if the workload
    // cluster cannot be reached.
    std::optional<Replicas> ready_nodes;

    RECOUNT_FIELDS(initialized, has_kubeconfig, ready_nodes)
  };

  // A control plane as a capture shows it. Not public.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    bool is_v1beta2 = false;
    // How many Machines that were created before the capture began must be linked before the list
    // of Machines is complete. It is nullopt if the capture may never list them all, as with an
    // audit log, which shows only the Machines that change.
    std::optional<Replicas> machines_listed;
    detail::ReportedFields claim;  // what the controller reported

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
    // All linked Machines by name, including those that are not counted.
    std::map<std::string, ClusterMachine::Summary> machines;
    // The latest time, not in the future, at which a Machine became outdated because of its age.
    std::optional<Time> outdated_until;
    std::optional<Condition> resized;

    std::optional<Observed> seen;  // the latest observation; nullopt if driven
    // Whether the capture lacks some of the Machines, or has not shown them yet.
    bool is_blind = false;
    // These two count the Machines that are linked while `is_blind` is true: those that were
    // created before the capture began, and those that were created since the reported replica
    // count last changed.
    Replicas machines_found = 0;
    Replicas machines_unreported = 0;

    RECOUNT_FIELDS(provider, counting, spec, deleting, initialized, has_kubeconfig, ready_nodes,
                   machines, outdated_until, resized, seen, is_blind, machines_found,
                   machines_unreported)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

// What a control plane's controller should do next. A step creates or deletes at most one Machine.
struct Step {
  enum class Action : std::uint8_t { none, wait, create, remove };
  friend constexpr auto names(Action /*unused*/) {
    return std::array{"none", "wait", "create", "delete"};
  }

  Action action{};
  std::string machine;                 // the Machine to delete
  std::string failure_domain;          // the failure domain in which to create a Machine
  std::vector<std::string> waits_for;  // descriptions of what blocks the step

  // Whether there is an action to take and nothing blocks it.
  [[nodiscard]] bool is_due() const { return action != Action::none && waits_for.empty(); }
  bool operator==(const Step&) const = default;
};

// A pure function. It does not cover remediation, in-place updates, or the deletion of the whole
// control plane.
[[nodiscard]] Step next_step(const ControlPlane::Data& data);
// Returns text such as "create a Machine in zone-a", "delete cp-1", "wait" or "none".
[[nodiscard]] std::string to_string(const Step& step);

}  // namespace recount::control_plane
