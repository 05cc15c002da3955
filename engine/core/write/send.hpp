#pragma once

// Sends one event: checks its preconditions and its idempotency key, and writes its records.

#include <optional>
#include <string>

#include "engine/core/write/engine_impl.hpp"

namespace recount::core {

// One event for one resource. The sender encodes the event before taking the engine's lock, to keep
// the time under the lock short.
struct SendRequest {
  detail::Ref target;
  const Definition* machine = nullptr;
  std::size_t event_index = 0;  // The event's position among the machine's events.
  std::string payload;
  SendOptions options;

  // Performs the send. The caller must hold the engine's lock.
  Outcome operator()(EngineImpl& impl) const;
};

// Returns `gone` if `resource` is null, `conflict` if the resource is not at the expected version
// or generation, and nothing if the change may go ahead.
[[nodiscard]] std::optional<Outcome> check_preconditions(const Resource* resource,
                                                         const SendOptions& options);

}  // namespace recount::core
