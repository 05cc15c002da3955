#pragma once

// A fast string hash for in-memory tables. Its values are never stored.

#include <cstddef>
#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace recount::core {

struct StringHash {
  // Tells Boost.Unordered that the hash needs no further mixing.
  using is_avalanching = void;

  std::size_t operator()(std::string_view text) const {
    return XXH3_64bits(text.data(), text.size());
  }
};

}  // namespace recount::core
