#include <recount/kinds/labels.hpp>

#include <recount/detail/codec.hpp>

namespace recount::workload {
namespace {

using journal::ByteReader;
using recount::detail::SharedBytes;

// Reads one key and its value, and returns their encoded bytes.
[[gnu::always_inline]] inline std::string_view read_encoded_label(ByteReader& reader) {
  const std::string_view start = reader.rest();
  reader.bytes();
  reader.bytes();
  return start.substr(0, start.size() - reader.rest().size());
}

}  // namespace

Labels::Labels(const Map& labels) {
  if (!labels.empty()) bytes_ = SharedBytes(encode(labels));
}

std::optional<std::string_view> Labels::find(std::string_view key) const {
  ByteReader reader(stored());
  for (std::size_t remaining = reader.size(); remaining > 0; --remaining) {
    const std::string_view label_key = reader.bytes();
    const std::string_view value = reader.bytes();
    if (label_key == key) return value;
  }
  return std::nullopt;
}

// Both sets are sorted by key, so a single scan over each is enough.
bool Labels::includes(const Labels& others) const {
  if (*this == others) return true;
  ByteReader own(stored());
  ByteReader wanted(others.stored());
  own.size();  // skips the numbers of labels
  wanted.size();
  // The wanted labels are often the first ones, which needs no scan.
  while (!own.rest().starts_with(wanted.rest())) {
    const std::string_view label = read_encoded_label(wanted);
    do {
      if (own.rest().empty()) return false;
    } while (read_encoded_label(own) != label);
  }
  return true;
}

Labels::Map Labels::to_map() const { return decode<Map>(stored()); }

void Labels::read(ByteReader& reader, recount::detail::SharedBytesPool& pool) {
  const std::string_view start = reader.rest();
  const std::size_t count = reader.size();
  for (std::size_t remaining = count; remaining > 0; --remaining) read_encoded_label(reader);
  bytes_ =
      count > 0 ? pool.intern(start.substr(0, start.size() - reader.rest().size())) : SharedBytes();
}

}  // namespace recount::workload
