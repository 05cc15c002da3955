#pragma once

// A sign is one thing that a status says about its object's health. The functions here find the
// signs, and `observed_health` weighs them.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <recount/time.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

struct Sign {
  // From the best to the worst.
  enum class Level : std::uint8_t {
    hint,     // speaks for health, but only if nothing else in the status is in doubt
    good,     // says that the object is well
    unclear,  // a condition that is False, and whose meaning no rule knows
    doubt,    // keeps the object from being Current, but does not show that anything is wrong
    paused,
    waiting,
    unmet,  // something that should hold does not, and the status names no error
    error,
  };
  // From the source that explains a problem best to the one that explains it least.
  enum class Source : std::uint8_t {
    error_field,        // failureMessage
    condition,          // InfrastructureReady
    ready_condition,    // Ready
    summary_condition,  // Available, Degraded
    main_field,         // phase, state, health
    other_field,        // backupState, readyReplicas
  };

  Level level{};
  Source source{};
  std::string label;  // such as "Ready is False" or "status.phase is Failed"
  std::string reason;
  std::string message;
  std::optional<Time> since;

  // Whether the sign is about the whole object, and not about one aspect of it.
  [[nodiscard]] bool is_summary() const {
    return source >= Source::ready_condition && source <= Source::main_field;
  }
};

// The signs in `block.conditions`, where `block` is a status or a part of one.
[[nodiscard]] std::vector<Sign> condition_signs(capture::Json block);
// The signs in the other members of a status.
[[nodiscard]] std::vector<Sign> field_signs(capture::Json status);
// The failures that a controller has written into labels, as in `example.com/state: failed`.
[[nodiscard]] std::vector<Sign> label_signs(capture::Json object);
// The signs that count only if there are no others: the replica counts, and a bare message.
[[nodiscard]] std::vector<Sign> fallback_signs(capture::Json object);

// The signs of the parts that a status lists, such as a route's parents or a cluster's components.
struct PartSigns {
  std::vector<Sign> conditions;
  std::vector<Sign> fields;
};
[[nodiscard]] PartSigns part_signs(capture::Json status);

}  // namespace recount::incident
