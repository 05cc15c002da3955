#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/detail/health_result.hpp>

namespace recount::generic {

// Any object that has no machine of its own. It derives no conditions or counts, only a verdict on
// its health from what it reports, as kstatus does.
struct Object {
  static constexpr std::string_view kind = "recount/Object";

  struct ReportedCondition {
    std::string type;
    Truth status{};
    std::string reason;
    std::string message;
    std::string severity;  // Cluster API's

    RECOUNT_FIELDS(type, status, reason, message, severity)
  };

  // A DaemonSet's Pods.
  struct Daemons {
    std::int64_t wanted = 0;
    std::int64_t updated = 0;
    std::int64_t available = 0;

    RECOUNT_FIELDS(wanted, updated, available)
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::optional<Generation> generation;
    std::optional<Generation> observed_generation;
    bool deleting = false;
    bool paused = false;
    std::string phase;
    std::vector<ReportedCondition> conditions;
    std::optional<Daemons> daemons;
    // The path of a field that has the wrong type: among the generations, and among the conditions.
    std::string bad_generation;
    std::string bad_condition;
    std::string role;  // its name in the Crossplane composition that made it

    RECOUNT_FIELDS(generation, observed_generation, deleting, paused, phase, conditions, daemons,
                   bad_generation, bad_condition, role)
  };

  struct DeletionStarted {
    static constexpr Tag tag{"DeletionStarted"};
  };

  using Events = recount::Events<Observed, DeletionStarted>;

  struct Summary {
    std::optional<Truth> ready;  // nothing if it has no such condition
    std::string role;

    RECOUNT_FIELDS(ready, role)
    bool operator==(const Summary&) const = default;
  };

  // Not public: a host reads its status or its Summary.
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
