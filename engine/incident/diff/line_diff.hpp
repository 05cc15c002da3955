#pragma once

// Compares two texts line by line.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace recount::incident {

struct DiffLine {
  enum class Type : std::uint8_t { kept, removed, added };

  Type type{};
  std::string_view text;  // points into one of the two texts, and includes the line's newline
};

// Every line of both texts, in order. As few lines as possible are removed and added, unless that
// is more than 2,000. Then all the lines from the first difference to the last are replaced.
[[nodiscard]] std::vector<DiffLine> diff_lines(std::string_view before, std::string_view after);

}  // namespace recount::incident
