#pragma once

// The entry that says whether a journal's last import finished. See docs/journal-format.md.

#include <cstdint>
#include <string>
#include <string_view>

#include "journal/base/store.hpp"

namespace recount::journal {

struct ImportState {
  // How often the entry has been written, so that a repair can tell which version is the newest.
  std::uint64_t changes = 0;
  // Whether the records after `head`, and the catalog entries from `catalog_size` on, belong to an
  // import that has not finished. Otherwise those fields give the end of the last import.
  bool is_unfinished = false;
  Sequence head{};
  std::uint64_t catalog_size = 0;
  std::string note;  // of the last import that finished

  // Throws DamageError.
  [[nodiscard]] static ImportState from_value(std::string_view value);
  [[nodiscard]] Store::Put to_put() const;
};

}  // namespace recount::journal
