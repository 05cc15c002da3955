#pragma once

// Answers a retry from its idempotency key, and stores the outcome of a first call. The caller must
// hold the engine's lock.

#include <optional>

#include "engine/core/write/engine_impl.hpp"

namespace recount::core {

// Returns the first call's record if the request's key is known. For a send, `event` is the event,
// and `request.event` is not used. Throws UsageError if the key was used for another request.
[[nodiscard]] const IdempotencyRecord* find_first_call(EngineImpl& impl,
                                                       const IdempotencyRecord& request,
                                                       const Tag* event = nullptr);
// The outcome of a retry of that call.
[[nodiscard]] Outcome repeat_outcome(const IdempotencyRecord& first);
// Writes the key record.
void remember_call(EngineImpl& impl, IdempotencyRecord request, const Outcome& outcome);

// The record for a call that is addressed to a resource, with `options.key`. It has no `event` yet.
[[nodiscard]] IdempotencyRecord describe_call(const EngineImpl& impl, const detail::Ref& target,
                                              const SendOptions& options);

}  // namespace recount::core
