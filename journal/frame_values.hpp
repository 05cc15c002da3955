#pragma once

// Encodes frames and snapshots as the values of a journal's tables.

#include <string>
#include <utility>

#include "journal/base/compression.hpp"
#include "journal/base/values.hpp"
#include "journal/journal.hpp"

namespace recount::journal {

Store::Put frame_put(Table table, Sequence first, const auto& frame) {
  std::string value = value_prefix(number(first));
  constexpr std::size_t max_overhead = 48;
  value.reserve(frame.events.size() + frame.transitions.size() + max_overhead);
  put_varint(value, frame.records);
  put_bytes(value, frame.events);
  append_checksum(value += frame.transitions);
  return {.table = table, .entry = {.key = number(first), .value = std::move(value)}};
}

inline Store::Put snapshot_put(const Snapshot& snapshot) {
  return make_put(Table::snapshots, number(snapshot.sequence), compress(snapshot.bytes));
}

}  // namespace recount::journal
