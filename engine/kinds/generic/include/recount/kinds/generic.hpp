#pragma once

// The generic kind, which is used for every object that has no machine of its own.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/detail/health_result.hpp>

namespace recount::generic {

// Derives no conditions or counts. It only derives a health from the object's reported status, as
// the kstatus library does.
struct Object {
  static constexpr std::string_view kind = "recount/Object";

  struct ReportedCondition {
    std::string type;
    Truth status{};
    std::string reason;
    std::string message;
    std::string severity;  // only Cluster API's conditions have a severity

    RECOUNT_FIELDS(type, status, reason, message, severity)
  };

  // The counts that a DaemonSet reports for its Pods.
  struct Daemons {
    std::int64_t wanted = 0;
    std::int64_t updated = 0;
    std::int64_t available = 0;

    RECOUNT_FIELDS(wanted, updated, available)
  };

  // The fields of the object that its health depends on.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::optional<Generation> generation;
    std::optional<Generation> observed_generation;
    bool deleting = false;
    bool paused = false;
    std::string phase;
    std::vector<ReportedCondition> conditions;
    std::optional<Daemons> daemons;
    // The path of a generation field, and of a condition field, that has the wrong JSON type. Each
    // is empty if there is no such field.
    std::string bad_generation;
    std::string bad_condition;
    std::string role;  // the object's name in the Crossplane composition that created it, if any

    RECOUNT_FIELDS(generation, observed_generation, deleting, paused, phase, conditions, daemons,
                   bad_generation, bad_condition, role)
  };

  // The object got a deletionTimestamp. No later event clears it.
  struct DeletionStarted {
    static constexpr Tag tag{"DeletionStarted"};
  };

  using Events = recount::Events<Observed, DeletionStarted>;

  // What a parent, such as a Crossplane composite, sees of the object.
  struct Summary {
    std::optional<Truth> ready;  // nullopt if the object has no Ready condition
    std::string role;

    RECOUNT_FIELDS(ready, role)
    bool operator==(const Summary&) const = default;
  };

  // Not public. A host should read the object's status or its Summary instead.
  struct Data {
    detail::HealthResult verdict;
    std::optional<Generation> generation;
    bool paused = false;
    Summary summary;

    RECOUNT_FIELDS(verdict, generation, paused, summary)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::generic
