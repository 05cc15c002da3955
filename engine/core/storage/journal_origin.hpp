#pragma once

// Tells a host's journal from a capture. A change of rules carries a host's state forward, whereas
// a capture is rebuilt under the new rules.

#include <cstdint>

#include "engine/core/model/catalog.hpp"
#include "journal/journal.hpp"

namespace recount::core {

enum class JournalOrigin : std::uint8_t {
  unknown,  // the journal has no resource
  host,     // a host has created a resource in it
  capture,  // it has only what was imported or recorded
};

[[nodiscard]] JournalOrigin origin_of(const journal::Journal& journal, const Catalog& catalog);

}  // namespace recount::core
