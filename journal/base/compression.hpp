#pragma once

#include <string>
#include <string_view>

namespace recount::journal {

// One Zstandard frame that states the size of its content.
[[nodiscard]] std::string compress(std::string_view bytes);

// Throws DamageError.
[[nodiscard]] std::string decompress(std::string_view compressed);

}  // namespace recount::journal
