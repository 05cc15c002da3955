#pragma once

// The provisioning request kind: its events, its data and the orders that it gives to a host.
// docs/kinds/provisioning.md describes its rules.

#include <chrono>
#include <map>
#include <optional>
#include <set>

#include <recount/kinds/detail/provisioning_request_data.hpp>
#include <recount/kinds/provisioning.hpp>

namespace recount::provisioning {

// If neither profile is chosen, a ClusterRequest follows the 2024 rules and a ProvisioningRequest
// follows the 2026 rules.
inline constexpr Profile o2ims_2024{.name = "o2ims-2024",
                                    .about = "ClusterRequest's rules: no phase and no limits",
                                    .choice = "a provisioning request's rules"};
inline constexpr Profile o2ims_2026{
    .name = "o2ims-2026", .about = "ProvisioningRequest's rules", .choice = o2ims_2024.choice};

// The stages of a request, each of which has one condition. The first four are the preparation
// stages, which decide whether the input is valid.
enum class Stage : std::uint8_t {
  validation,
  rendering,
  resources,
  hardware_rendering,
  hardware,
  node_config,
  hardware_config,
  processing,
  installation,
  configuration,
  upgrade,
};
// The name of each stage is the type of its condition under the 2026 rules.
constexpr auto names(Stage /*unused*/) {
  return std::array{"ProvisioningRequestValidated",
                    "ClusterInstanceRendered",
                    "ClusterResourcesCreated",
                    "NodeAllocationRequestRendered",
                    "HardwareProvisioned",
                    "HardwareNodeConfigApplied",
                    "HardwareConfigured",
                    "ClusterInstanceProcessed",
                    "ClusterProvisioned",
                    "ConfigurationApplied",
                    "UpgradeCompleted"};
}

// The request's status.provisioningStatus.provisioningPhase. It is `none` under the 2024 rules.
enum class Phase : std::uint8_t { none, pending, progressing, fulfilled, failed, deleting };
constexpr auto names(Phase /*unused*/) {
  return std::array{"", "pending", "progressing", "fulfilled", "failed", "deleting"};
}

// A request's status: its conditions, its phase and the start times of its limits. A stage that
// does not run in a pass leaves its part of the status unchanged.
struct Standing {
  std::map<Stage, Condition> conditions;
  Phase phase{};
  std::string details;                      // the message that explains the phase
  std::optional<Time> installing_since;     // the start of the installation limit
  std::optional<Time> non_compliant_since;  // the start of the configuration limit
  std::optional<bool> is_ztp_done;
  std::optional<std::int64_t> fulfilled_nodes;  // the number of nodes when it was last fulfilled

  // Returns null if the stage has no condition yet.
  [[nodiscard]] const Condition* find(Stage stage) const;
  [[nodiscard]] bool is_true(Stage stage) const;
  // Returns an empty string if the stage has no condition yet.
  [[nodiscard]] std::string_view reason(Stage stage) const;
  // Returns the first condition of a preparation stage that is not True, or null.
  [[nodiscard]] const Condition* input_error() const;
  // Returns the first condition of a later stage that is not True, or null.
  [[nodiscard]] const Condition* awaited() const;

  RECOUNT_FIELDS(conditions, phase, details, installing_since, non_compliant_since, is_ztp_done,
                 fulfilled_nodes)
  bool operator==(const Standing&) const = default;
};

// A ProvisioningRequest, or a ClusterRequest if its name has the kind `kind_of_2024`. Invalid input
// stops the request from applying anything, but never from tracking the work that is already under
// way.
struct Request {
  static constexpr std::string_view kind = "clcm.openshift.io/ProvisioningRequest";
  static constexpr std::string_view kind_of_2024 = "oran.openshift.io/ClusterRequest";

  struct Spec {
    // Any string that stands for the host's own parameters. Changing it starts a new generation.
    std::string input;
    // Under the 2026 rules, only the policies whose root is in this namespace count. If it is
    // empty, all policies count.
    std::string policy_namespace;
    std::optional<Duration> installation_limit;   // 90 minutes if not given
    std::optional<Duration> configuration_limit;  // 30 minutes if not given
    std::optional<std::int64_t> nodes;

    RECOUNT_FIELDS(input, policy_namespace, installation_limit, configuration_limit, nodes)
    bool operator==(const Spec&) const = default;
  };

  // Sets the spec. A changed spec must be prepared again before anything is applied.
  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Spec spec;

    RECOUNT_FIELDS(spec)
  };

  // Why the preparation failed.
  struct Failure {
    Stage stage{};  // must be a preparation stage, or the Prepared event is refused
    std::string error;
    bool is_internal = false;  // the input is not at fault, and the children could not be read

    RECOUNT_FIELDS(stage, error, is_internal)
  };

  // The host has run the preparation stages on the current spec. The request then updates its
  // conditions from its children, and `orders` says what the host should apply.
  struct Prepared {
    static constexpr Tag tag{"Prepared"};
    static constexpr bool observes_spec = true;

    std::optional<Failure> failure;
    std::optional<std::string> unmatched_nodes;  // why the allocated nodes do not fit the hosts

    RECOUNT_FIELDS(failure, unmatched_nodes)
  };

  // A capture shows the request object. Only an import sends this event, and it is not public.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    // The capture contains every policy of this request, so if it shows none, there are none.
    bool sees_all_policies = false;
    // The remaining fields come from the status that the request's controller wrote.
    std::optional<Generation> observed_generation;
    Standing reported;
    std::string cluster;
    std::map<std::string, Policy::Summary> policies;

    RECOUNT_FIELDS(spec, generation, deleting, sees_all_policies, observed_generation, reported,
                   cluster, policies)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Specified, Prepared, DeletionStarted, Observed, Child<Hardware>,
                                 Child<ClusterInstance>, Child<Policy>, Child<ManagedCluster>>;

  // Only `spec`, `standing` and `deleting` are public.
  struct Data {
    detail::Edition edition{};
    Spec spec;
    Standing standing;
    bool deleting = false;
    bool is_accepted = false;   // the current spec was prepared without an error
    bool may_install = false;   // in that pass, the hardware was also ready for the installation
    bool has_hardware = false;  // the hardware object has been ordered at some time
    bool has_cluster = false;   // the ClusterInstance has been ordered at some time

    detail::LinkedChild<Hardware> hardware;
    detail::LinkedChild<ClusterInstance> instance;
    detail::LinkedChild<ManagedCluster> cluster;
    // Both maps are keyed by the name of the cluster's copy of the policy.
    std::map<std::string, Policy::Summary> policies;
    std::map<std::string, Policy::Summary> root_policies;

    // These fields are used only in a capture.
    std::optional<Observed> seen;         // the latest observation
    std::set<std::string> policies_seen;  // the copies that the capture has shown so far
    std::set<Stage> taken_from_report;    // the stages whose condition is reported, not derived
    bool has_news = false;    // something changed, so the request must be evaluated again
    bool is_undated = false;  // those changes happened before the capture, at an unknown time

    RECOUNT_FIELDS(edition, spec, standing, deleting, is_accepted, may_install, has_hardware,
                   has_cluster, hardware, instance, cluster, policies, root_policies, seen,
                   policies_seen, taken_from_report, has_news, is_undated)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

// An action that the host must carry out. "Apply" means create or update, so it is safe to repeat.
enum class Order : std::uint8_t {
  apply_hardware,
  apply_instance,
  delete_hardware,
  delete_instance,
  delete_namespace,
  release,  // remove the request's finalizer
};
constexpr auto names(Order /*unused*/) {
  return std::array{"apply the hardware object",  "apply the ClusterInstance",
                    "delete the hardware object", "delete the ClusterInstance",
                    "delete the namespace",       "release"};
}

// Returns what the host should do now, in order. Nothing is applied until the current spec has been
// prepared without an error.
[[nodiscard]] std::vector<Order> orders(const Request::Data& data);

// Returns whether the host must render the ClusterInstance in this pass. Under the 2026 rules, the
// host need not render it again while the cluster is installing.
[[nodiscard]] bool needs_rendering(const Request::Data& data);

}  // namespace recount::provisioning
