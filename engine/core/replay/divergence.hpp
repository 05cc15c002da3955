#pragma once

// The error for a replay that does not arrive at what the journal recorded.

#include <string>
#include <string_view>

#include <fmt/core.h>

#include <recount/error.hpp>
#include <recount/name.hpp>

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

}  // namespace recount::core
