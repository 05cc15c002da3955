#pragma once

// How the values in a journal's tables are sealed: see docs/journal-format.md.

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>

#include "journal/base/store.hpp"

namespace recount::journal {

// The key is sealed in with the value, so that a sound value under another key is noticed.
inline std::string start_value(std::uint64_t key) {
  std::string value;
  put_varint(value, key);
  return value;
}

inline Store::Put sealed_put(Table table, std::uint64_t key, std::string_view body) {
  std::string value = start_value(key);
  value += body;
  seal(value);
  return {.table = table, .entry = {.key = key, .value = std::move(value)}};
}

// Throws DamageError.
inline std::string_view body_of(std::uint64_t key, std::string_view value) {
  ByteReader reader(unseal(value));
  if (reader.varint() != key) ByteReader::fail("it belongs under another key");
  return reader.rest();
}

}  // namespace recount::journal
