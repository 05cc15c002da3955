#pragma once

// Reads the value of --keep-size.

#include <cstdint>
#include <string>

namespace recount::cli {

// Converts a whole number with a unit to bytes. "kB", "M" and "GB" are powers of 1000, and "Ki",
// "MiB" and "Gi" are powers of 1024, in any letter case. Throws UsageError if the text is not such
// a size, or if the size does not fit in 64 bits.
[[nodiscard]] std::uint64_t size_in_bytes(const std::string& text);

}  // namespace recount::cli
