#pragma once

// A compact, immutable set of Kubernetes labels.

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>
#include <recount/detail/prefetch.hpp>
#include <recount/detail/shared_bytes.hpp>

namespace recount::workload {

// A map from label keys to values. Every event and summary of a Pod carries its labels, so they are
// kept in their encoded form, in one immutable block that all copies share. Copies may be used on
// different threads.
class Labels {
 public:
  using Map = std::map<std::string, std::string>;
  using StoredAs = Map;

  Labels() = default;
  explicit Labels(const Map& labels);
  Labels(std::initializer_list<Map::value_type> labels) : Labels(Map(labels)) {}

  // The result points into this object, and is valid until the object is changed or destroyed.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  // Whether every label in `others` is also in this set, with the same value.
  [[nodiscard]] bool includes(const Labels& others) const;
  [[nodiscard]] Map to_map() const;

  void save(auto& encoder) const { encoder.bytes += stored(); }
  void load(auto& decoder) { read(decoder.reader, decoder.shared_bytes); }
  bool operator==(const Labels&) const = default;

 private:
  friend void prefetch_heap(const Labels& labels) {
    const std::string_view bytes = labels.bytes_.view();
    recount::detail::prefetch_bytes(bytes.data(), bytes.size());
  }

  [[nodiscard]] std::string_view stored() const {
    return bytes_.view().empty() ? std::string_view("\0", 1) : bytes_.view();
  }
  void read(journal::ByteReader& reader, recount::detail::SharedBytesPool& pool);

  recount::detail::SharedBytes bytes_;  // the encoded map, or empty if there are no labels
};

}  // namespace recount::workload
