#pragma once

// Zstandard compression, which the journal uses for snapshots and attachments.

#include <string>
#include <string_view>

namespace recount::journal {

// Returns one Zstandard frame, whose header includes the uncompressed size.
[[nodiscard]] std::string compress(std::string_view bytes);

// Reverses `compress`. Throws DamageError if the input is not valid.
[[nodiscard]] std::string decompress(std::string_view compressed);

}  // namespace recount::journal
