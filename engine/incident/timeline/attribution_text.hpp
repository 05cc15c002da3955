#pragma once

// Says who made a host's change.

#include <string>
#include <string_view>

namespace recount::incident {

// Returns "by alice", "by alice, trace 4bf9", "trace 4bf9", or nothing.
[[nodiscard]] inline std::string attribution_text(std::string_view actor, std::string_view trace) {
  std::string text = actor.empty() ? "" : "by " + std::string(actor);
  if (!trace.empty()) text.append(actor.empty() ? "trace " : ", trace ").append(trace);
  return text;
}

}  // namespace recount::incident
