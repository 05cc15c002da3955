#pragma once

// What the status of a captured object says about the object's health.

#include <optional>
#include <string>
#include <vector>

#include <recount/status.hpp>
#include <recount/time.hpp>

namespace recount::incident {

struct ObservedHealth {
  Health health{};  // Unknown for a status that no rule understands
  std::string reason;
  std::string message;
  std::optional<Time> since;             // only if the object itself dates it
  std::optional<Duration> grace_period;  // only if a spec sets it
  // The status names an error, so that even in a dump it is a cause at once.
  bool names_error = false;
  bool is_paused = false;
  std::vector<std::string> remarks;  // whole sentences, such as the other failing conditions
};

}  // namespace recount::incident
