#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::control_plane {

// Stands for a configuration: any number that is equal for equal ones.
enum class ConfigId : std::uint64_t {};

// What a Machine was made from, or is to be. A part that either side lacks counts as matching, but
// for the version.
struct Recipe {
  std::string version;
  std::optional<ConfigId> server_config;
  std::optional<ConfigId> bootstrap_config;
  std::optional<std::string> infrastructure;  // its template, as "Kind.group/name"

  RECOUNT_FIELDS(version, server_config, bootstrap_config, infrastructure)
  bool operator==(const Recipe&) const = default;
};

// It is never undone.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
};

// Cluster API's Machine. Only its providers know how it fares, so its report is a fact here.
struct ClusterMachine {
  static constexpr std::string_view kind = "cluster.x-k8s.io/Machine";

  enum class Phase : std::uint8_t { pending, provisioning, provisioned, running, failed };
  friend constexpr auto names(Phase /*unused*/) {
    return std::array{"Pending", "Provisioning", "Provisioned", "Running", "Failed"};
  }

  struct Observed {
    static constexpr Tag tag{"Observed"};

    Recipe recipe;
    std::string cluster;
    std::string failure_domain;
    std::optional<Time> created;  // if not given, when it was first sent
    Phase phase{};
    // In the meanings of v1beta1 and of v1beta2. Either stands in for the other if that is missing.
    std::optional<std::vector<Condition>> conditions;
    std::optional<std::vector<Condition>> v1beta2_conditions;
    std::optional<std::string> failure;  // that waiting will not cure
    std::optional<Time> certificates_expire;
    bool is_marked_for_deletion = false;  // by the annotation cluster.x-k8s.io/delete-machine
    bool deleting = false;

    // Running, ready and healthy, under any provider.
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
