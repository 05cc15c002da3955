#pragma once

// The error for a replay that does not arrive at what the journal recorded.

#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <recount/error.hpp>
#include <recount/name.hpp>

#include "engine/core/model/schema.hpp"

namespace recount::core {

// The message names the resource, the record and both values. The code that catches this error adds
// the journal's name and the ways forward.
class Divergence : public VersionError {
 public:
  Divergence(std::string_view resource, Sequence record, std::string_view what,
             std::string_view recorded, std::string_view replayed)
      : VersionError(fmt::format("at record {}, {} of {} was {}, but this build gives {}",
                                 number(record), what, resource, recorded, replayed)) {}
  Divergence(const Name& resource, Sequence record, std::string_view what,
             std::string_view recorded, std::string_view replayed)
      : Divergence(to_string(resource), record, what, recorded, replayed) {}
};

// A record holds an event that this build cannot read, or has a result that cannot be verified. A
// rebuild is no way round either.
class UnreadableRecord : public VersionError {
 public:
  using VersionError::VersionError;
};

// Formats decoded data for such a message. Fields that `other` has with the same value are left
// out, and a long text is cut.
[[nodiscard]] std::string describe_data(const std::vector<Field>& fields,
                                        const std::vector<Field>& other = {});

}  // namespace recount::core
