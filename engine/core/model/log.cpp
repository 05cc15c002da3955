#include "engine/core/model/log.hpp"

#include <ostream>

#include <fmt/format.h>

#include <recount/fields.hpp>

namespace recount {

std::ostream& operator<<(std::ostream& out, const LogMessage& message) {
  return out << fmt::format("level={} event={} text={:?}", name_of(message.level), message.event,
                            message.text);
}

void core::Log::write(const LogMessage& message) const {
  if (!hook_) return;
  const std::scoped_lock lock(mutex_);
  try {
    hook_(message);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere else to report it
  }
}

const core::Log& core::Log::none() {
  static const Log log({});
  return log;
}

}  // namespace recount
