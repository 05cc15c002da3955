#pragma once

// Fills a Catalog from a journal. The Catalog itself does no I/O.

#include <recount/rules.hpp>

#include "engine/core/model/catalog.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Reads the entries that the journal has gained since the catalog was last read. Throws
// DamageError if an entry is damaged.
inline void refresh_catalog(Catalog& catalog, const journal::Journal& journal, const Rules& rules) {
  catalog.load(journal.catalog(catalog.size()), rules, journal.name());
}

// Reads the journal's whole catalog. Throws the same errors as `refresh_catalog`.
[[nodiscard]] inline Catalog read_catalog(const journal::Journal& journal, const Rules& rules) {
  Catalog catalog;
  refresh_catalog(catalog, journal, rules);
  return catalog;
}

}  // namespace recount::core
