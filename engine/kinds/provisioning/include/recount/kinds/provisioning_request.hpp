#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>

#include <recount/kinds/detail/provisioning_request_data.hpp>
#include <recount/kinds/provisioning.hpp>

namespace recount::provisioning {

// With neither chosen, the kind in a request's name picks one.
inline constexpr Profile o2ims_2024{.name = "o2ims-2024",
                                    .about = "ClusterRequest's rules: no phase and no limits",
                                    .choice = "a provisioning request's rules"};
inline constexpr Profile o2ims_2026{
    .name = "o2ims-2026", .about = "ProvisioningRequest's rules", .choice = o2ims_2024.choice};

// Each has a condition. The first four prepare, and so judge the input.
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
// The types of those conditions, as of 2026.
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

enum class Phase : std::uint8_t { none, pending, progressing, fulfilled, failed, deleting };
constexpr auto names(Phase /*unused*/) {
  return std::array{"", "pending", "progressing", "fulfilled", "failed", "deleting"};
}

// What a request has come to. A stage that does not run leaves its part alone.
struct Standing {
  std::map<Stage, Condition> conditions;
  Phase phase{};
  std::string details;  // of the phase
  std::optional<Time> installing_since;
  std::optional<Time> non_compliant_since;
  std::optional<bool> is_ztp_done;
  std::optional<std::int64_t> fulfilled_nodes;

  [[nodiscard]] const Condition* find(Stage stage) const;
  [[nodiscard]] bool is_true(Stage stage) const;
  // "" if there is no such condition.
  [[nodiscard]] std::string_view reason(Stage stage) const;
  // The first condition that is not True, among those that prepare and among the others; or null.
  [[nodiscard]] const Condition* input_error() const;
  [[nodiscard]] const Condition* awaited() const;

  RECOUNT_FIELDS(conditions, phase, details, installing_since, non_compliant_since, is_ztp_done,
                 fulfilled_nodes)
  bool operator==(const Standing&) const = default;
};

// A ProvisioningRequest or, if the kind in its name says so, a ClusterRequest. Invalid input stops
// it from applying anything, and never from tracking what is already under way.
struct Request {
  static constexpr std::string_view kind = "clcm.openshift.io/ProvisioningRequest";
  static constexpr std::string_view kind_of_2024 = "oran.openshift.io/ClusterRequest";

  struct Spec {
    std::string input;  // whatever stands for the host's own: a change of it is a new generation
    // Only policies whose root is there count. If it is not given, all do.
    std::string policy_namespace;
    std::optional<Duration> installation_limit;   // 90 minutes if not given
    std::optional<Duration> configuration_limit;  // 30 minutes
    std::optional<std::int64_t> nodes;

    RECOUNT_FIELDS(input, policy_namespace, installation_limit, configuration_limit, nodes)
    bool operator==(const Spec&) const = default;
  };

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Spec spec;

    RECOUNT_FIELDS(spec)
  };

  struct Failure {
    Stage stage{};  // one of the four that prepare; a pass with any other is refused
    std::string error;
    bool is_internal = false;  // the input is not to blame, and nothing could be read

    RECOUNT_FIELDS(stage, error, is_internal)
  };

  // A host has prepared the present spec. The request then looks at its children, and `orders`
  // says what is to be applied.
  struct Prepared {
    static constexpr Tag tag{"Prepared"};
    static constexpr bool observes_spec = true;

    std::optional<Failure> failure;
    std::optional<std::string> unmatched_nodes;  // why the allocated nodes do not fit the hosts

    RECOUNT_FIELDS(failure, unmatched_nodes)
  };

  // From a capture, and not public.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    Spec spec;
    std::optional<Generation> generation;
    bool deleting = false;
    bool sees_all_policies = false;  // even if the capture shows none
    // The rest is what its controller wrote.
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
    bool is_accepted = false;   // the present spec was prepared without an error
    bool may_install = false;   // and the hardware was then fit for it
    bool has_hardware = false;  // it was once ordered
    bool has_cluster = false;   // likewise

    detail::LinkedChild<Hardware> hardware;
    detail::LinkedChild<ClusterInstance> instance;
    detail::LinkedChild<ManagedCluster> cluster;
    // Both by the name of the copy.
    std::map<std::string, Policy::Summary> policies;
    std::map<std::string, Policy::Summary> root_policies;

    std::optional<Observed> seen;
    std::set<std::string> policies_seen;
    std::set<Stage> taken_from_report;
    bool has_news = false;
    bool is_undated = false;  // the news is of changes that are older than the capture

    RECOUNT_FIELDS(edition, spec, standing, deleting, is_accepted, may_install, has_hardware,
                   has_cluster, hardware, instance, cluster, policies, root_policies, seen,
                   policies_seen, taken_from_report, has_news, is_undated)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

// To apply is to create or update, and so is safe to repeat.
enum class Order : std::uint8_t {
  apply_hardware,
  apply_instance,
  delete_hardware,
  delete_instance,
  delete_namespace,
  release,  // drop the finalizer
};
constexpr auto names(Order /*unused*/) {
  return std::array{"apply the hardware object",  "apply the ClusterInstance",
                    "delete the hardware object", "delete the ClusterInstance",
                    "delete the namespace",       "release"};
}

// What a host is to do now, in order. Nothing is applied until the present spec has been accepted.
[[nodiscard]] std::vector<Order> orders(const Request::Data& data);

// False while a cluster installs, when a host need not render its ClusterInstance again.
[[nodiscard]] bool needs_rendering(const Request::Data& data);

}  // namespace recount::provisioning
