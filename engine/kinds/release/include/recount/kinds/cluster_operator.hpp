#pragma once

// The ClusterOperator kind, whose status decides whether a gate in a payload passes.

#include <optional>
#include <string>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/payload.hpp>

namespace recount::release {

// One component of a release, with the status that the component reports. Link each ClusterOperator
// to its ClusterVersion.
struct ClusterOperator {
  static constexpr std::string_view kind = "config.openshift.io/ClusterOperator";

  // Replaces the operator's whole status. If a host gives a condition no transition time, the
  // condition gets the time of the event that last changed its status.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::vector<Condition> conditions;
    Versions versions;
    bool is_owned = false;  // the object has an owner reference to a ClusterVersion

    RECOUNT_FIELDS(conditions, versions, is_owned)
    bool operator==(const Observed&) const = default;
  };
  using Events = recount::Events<Observed>;

  // The fields of Data are not public. A host reads the Summary instead.
  struct Data {
    Observed seen;

    RECOUNT_FIELDS(seen)
    bool operator==(const Data&) const = default;
  };

  // The status that parents see. It leaves out the conditions' messages, because they change often
  // and no gate depends on them.
  struct Summary {
    std::vector<Condition> conditions;
    Versions versions;
    bool is_owned = false;

    // Returns null if the operator does not report that condition.
    [[nodiscard]] const Condition* condition(std::string_view type) const {
      return find_condition(conditions, type);
    }
    // Returns false for an absent condition, even if `status` is Unknown.
    [[nodiscard]] bool has(std::string_view type, Truth status) const {
      return condition(type) != nullptr && condition(type)->status == status;
    }
    // Returns an empty string if the operator reports no version for that component.
    [[nodiscard]] std::string version(const std::string& component = "operator") const {
      return versions.contains(component) ? versions.at(component) : "";
    }

    RECOUNT_FIELDS(conditions, versions, is_owned)
    bool operator==(const Summary&) const = default;
  };

  // Returns the status of an operator at `version` that is Available, and neither Degraded nor
  // Progressing.
  [[nodiscard]] static Observed healthy_at(std::string version);

  static const Definition definition;
};

}  // namespace recount::release
