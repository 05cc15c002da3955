#pragma once

// The result of the health rules of the generic machine.

#include <string>

#include <recount/kind.hpp>

namespace recount::generic::detail {

// A health, with the reason and the message that explain it. `Object::Data` stores it as `verdict`.
struct HealthResult {
  Health health{};
  std::string reason;
  std::string message;

  RECOUNT_FIELDS(health, reason, message)
  bool operator==(const HealthResult&) const = default;
};

}  // namespace recount::generic::detail
