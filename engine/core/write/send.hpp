#pragma once

#include <string>

#include "engine/core/write/engine_impl.hpp"

namespace recount::core {

// One event on its way to a resource. It is encoded before the lock is taken.
struct SendRequest {
  detail::Ref to;
  const Definition* machine = nullptr;
  std::size_t position = 0;
  std::string payload;
  SendOptions options;

  // Under the lock.
  Outcome operator()(EngineImpl& live) const;
};

// Why a change cannot be made to the resource, which is null if it is gone; or nothing.
[[nodiscard]] std::optional<Outcome> check_preconditions(const Resource* resource,
                                                         std::optional<Sequence> expected);

}  // namespace recount::core
