#pragma once

// Wraps and unwraps the values in a journal's tables. Each value is its key, a body and a checksum.
// See docs/journal-format.md.

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>

#include "journal/base/store.hpp"

namespace recount::journal {

// Returns the start of a value, which is its key. The checksum covers the key, so an intact value
// that turns up under the wrong key is detected.
inline std::string value_prefix(std::uint64_t key) {
  std::string value;
  put_varint(value, key);
  return value;
}

// Returns a Put whose value is the key, the body and their checksum.
inline Store::Put make_put(Table table, std::uint64_t key, std::string_view body) {
  std::string value = value_prefix(key);
  value += body;
  append_checksum(value);
  return {.table = table, .entry = {.key = key, .value = std::move(value)}};
}

// Checks a value's checksum and key, and returns its body. Throws DamageError.
inline std::string_view checked_body(std::uint64_t key, std::string_view value) {
  ByteReader reader(verify_checksum(value));
  if (reader.varint() != key) ByteReader::fail("it was written under a different key");
  return reader.rest();
}

}  // namespace recount::journal
