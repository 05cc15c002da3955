#pragma once

#include <optional>
#include <string>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/payload.hpp>

namespace recount::release {

// A component of a release, as it describes itself. Link it to its ClusterVersion.
struct ClusterOperator {
  static constexpr std::string_view kind = "config.openshift.io/ClusterOperator";

  // Its whole status. A condition with no time gets that of the event at which its status changed.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::vector<Condition> conditions;
    Versions versions;
    bool is_owned = false;  // by a ClusterVersion

    RECOUNT_FIELDS(conditions, versions, is_owned)
    bool operator==(const Observed&) const = default;
  };
  using Events = recount::Events<Observed>;

  // Not public: a host reads its Summary.
  struct Data {
    Observed seen;

    RECOUNT_FIELDS(seen)
    bool operator==(const Data&) const = default;
  };

  // The same without the messages, which change often and decide nothing.
  struct Summary {
    std::vector<Condition> conditions;
    Versions versions;
    bool is_owned = false;

    [[nodiscard]] const Condition* condition(std::string_view type) const {
      return find_condition(conditions, type);
    }
    // An absent condition has no status at all.
    [[nodiscard]] bool has(std::string_view type, Truth status) const {
      return condition(type) != nullptr && condition(type)->status == status;
    }
    // Empty if it reports none.
    [[nodiscard]] std::string version(const std::string& component = "operator") const {
      return versions.contains(component) ? versions.at(component) : "";
    }

    RECOUNT_FIELDS(conditions, versions, is_owned)
    bool operator==(const Summary&) const = default;
  };

  // Available, and neither Degraded nor Progressing.
  [[nodiscard]] static Observed healthy_at(std::string version);

  static const Definition definition;
};

}  // namespace recount::release
