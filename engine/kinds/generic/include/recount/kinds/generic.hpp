#pragma once

// The generic kind, which is used for every object that has no machine of its own.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::generic {

// Derives nothing, and its health is Unknown until the object is being deleted. A question about a
// capture takes the health from the stored object instead.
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

  // The machine reads only `generation`, `deleting`, `role` and the status of the Ready condition.
  // The other fields are in the journals of release 1.0.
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

  // Not public. The data of revision 1, which computed a health.
  struct DataV1 {
    struct Verdict {
      Health health{};
      std::string reason;
      std::string message;

      RECOUNT_FIELDS(health, reason, message)
    };

    Verdict verdict;
    std::optional<Generation> generation;
    bool paused = false;
    Summary summary;

    RECOUNT_FIELDS(verdict, generation, paused, summary)
  };

  // Not public. A host should read the object's status or its Summary instead.
  struct Data {
    static constexpr Tag tag{"Object", 2};

    std::optional<Generation> generation;
    bool deleting = false;
    Summary summary;

    RECOUNT_FIELDS(generation, deleting, summary)
    bool operator==(const Data&) const = default;

    using Previous = DataV1;
    static Data upgrade(const DataV1& old) {
      return {old.generation, old.verdict.health == Health::terminating, old.summary};
    }
  };

  static const Definition definition;
};

}  // namespace recount::generic
