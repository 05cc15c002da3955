#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "journal/base/file.hpp"

namespace recount::journal {

// Bytes that are appended and read back. A few megabytes stay in memory; more go to a file with no
// name, so small jobs need no disk and large ones no memory.
class TempFile {
 public:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  Extent append(std::string_view bytes);
  // Reads what one `append` wrote, or a part of it.
  [[nodiscard]] std::string read(Extent extent) const;

 private:
  std::optional<File> file_;
  std::uint64_t spilled_ = 0;
  std::string tail_;
};

}  // namespace recount::journal
