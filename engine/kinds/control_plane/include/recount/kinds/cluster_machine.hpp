#pragma once

// The Cluster API Machine kind, and the types that it shares with the control plane kind.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::control_plane {

// Identifies a configuration. Any number will do, as long as equal configurations have equal ids.
enum class ConfigId : std::uint64_t {};

// The configuration that a Machine was created from, or that a control plane wants its Machines to
// have. When two recipes are compared, a field that either one lacks counts as matching. The
// version is the exception, and must always match.
struct Recipe {
  std::string version;
  std::optional<ConfigId> server_config;
  std::optional<ConfigId> bootstrap_config;
  std::optional<std::string> infrastructure;  // the machine template, as "Kind.group/name"

  RECOUNT_FIELDS(version, server_config, bootstrap_config, infrastructure)
  bool operator==(const Recipe&) const = default;
};

// The resource got a deletionTimestamp. No later event clears it.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
};

// A Cluster API Machine. Only its providers know its condition, so its reported status is taken as
// a fact instead of being derived.
struct ClusterMachine {
  static constexpr std::string_view kind = "cluster.x-k8s.io/Machine";

  enum class Phase : std::uint8_t { pending, provisioning, provisioned, running, failed };
  friend constexpr auto names(Phase /*unused*/) {
    return std::array{"Pending", "Provisioning", "Provisioned", "Running", "Failed"};
  }

  // The Machine's current configuration and status.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    Recipe recipe;
    std::string cluster;
    std::string failure_domain;
    std::optional<Time> created;  // for a driven Machine, defaults to the time of the first event
    Phase phase{};
    // The conditions with their v1beta1 meanings, and with their v1beta2 meanings. If one list is
    // missing, the other is used in its place.
    std::optional<std::vector<Condition>> conditions;
    std::optional<std::vector<Condition>> v1beta2_conditions;
    std::optional<std::string> failure;  // the message of a terminal failure
    std::optional<Time> certificates_expire;
    bool is_marked_for_deletion = false;  // has the annotation cluster.x-k8s.io/delete-machine
    bool deleting = false;

    // Returns a Machine that is running and ready, and whose components are healthy under the rules
    // of both providers.
    [[nodiscard]] static Observed healthy(Recipe recipe);
    [[nodiscard]] const Condition* condition(std::string_view type) const;
    [[nodiscard]] bool is_true(std::string_view type) const;

    RECOUNT_FIELDS(recipe, cluster, failure_domain, created, phase, conditions, v1beta2_conditions,
                   failure, certificates_expire, is_marked_for_deletion, deleting)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

}  // namespace recount::control_plane
