#pragma once

// The error for stored events, states or data that a machine of this build cannot read.

#include <memory>
#include <string>
#include <utility>

#include <recount/error.hpp>

namespace recount::core {

// The message does not name the journal. A caller can catch this error, and go on without the
// machine or rebuild its resources.
class UnreadableKind : public VersionError {
 public:
  UnreadableKind(std::string_view machine, const std::string& message)
      : VersionError(message), machine_(std::make_shared<const std::string>(machine)) {}

  [[nodiscard]] const std::string& machine() const { return *machine_; }

 private:
  std::shared_ptr<const std::string> machine_;  // shared, so that copying the error cannot throw
};

}  // namespace recount::core
