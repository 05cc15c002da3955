#pragma once

#include <optional>

#include <recount/kinds/release.hpp>

namespace recount::release {

// Null if there is none.
[[nodiscard]] const HistoryEntry* last_completed(const History& history);

// The mode that a controller starts in.
[[nodiscard]] Mode mode_by(const History& history);

// Puts a Partial entry in front, and ends the one before.
void begin_entry(History& history, HistoryEntry entry);

}  // namespace recount::release
