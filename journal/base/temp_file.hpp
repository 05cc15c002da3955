#pragma once

// Temporary storage for data that may not fit in memory.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "journal/base/file.hpp"

namespace recount::journal {

// An append-only buffer. Up to 4 MiB stay in memory, and anything more spills into an anonymous
// temporary file. Small jobs therefore need no disk, and large jobs need little memory. It is not
// thread-safe.
class TempFile {
 public:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  Extent append(std::string_view bytes);
  // The extent must lie within the bytes of a single `append`.
  [[nodiscard]] std::string read(Extent extent) const;

 private:
  std::optional<File> file_;
  std::uint64_t spilled_ = 0;  // the number of bytes in the file
  std::string tail_;           // the bytes after those, which are still in memory
};

}  // namespace recount::journal
