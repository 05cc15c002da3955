#pragma once

// How the values in a journal's tables are sealed: see docs/journal-format.md.

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>

#include "journal/base/store.hpp"

namespace recount::journal {

// The key is sealed in with the value, so that a sound value under another key is noticed.
inline std::string value_prefix(std::uint64_t key) {
  std::string value;
  put_varint(value, key);
  return value;
}

inline Store::Put make_put(Table table, std::uint64_t key, std::string_view body) {
  std::string value = value_prefix(key);
  value += body;
  append_checksum(value);
  return {.table = table, .entry = {.key = key, .value = std::move(value)}};
}

// Throws DamageError.
inline std::string_view checked_body(std::uint64_t key, std::string_view value) {
  ByteReader reader(verify_checksum(value));
  if (reader.varint() != key) ByteReader::fail("it belongs under another key");
  return reader.rest();
}

}  // namespace recount::journal
