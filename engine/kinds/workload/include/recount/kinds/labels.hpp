#pragma once

// A compact, immutable set of Kubernetes labels.

#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>
#include <recount/detail/prefetch.hpp>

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
  void load(auto& decoder) { read(decoder.reader); }
  bool operator==(const Labels& other) const {
    return bytes_ == other.bytes_ || stored() == other.stored();
  }

 private:
  friend void prefetch_heap(const Labels& labels) {
    if (labels.bytes_) recount::detail::prefetch_bytes(labels.bytes_.get(), labels.size_ + 16);
  }

  [[nodiscard]] std::string_view stored() const {
    return bytes_ ? std::string_view(bytes_.get(), size_) : std::string_view("\0", 1);
  }
  void store(std::string_view encoded);
  void read(journal::ByteReader& reader);

  // The encoded map, or null if there are no labels.
  std::shared_ptr<const char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
};

}  // namespace recount::workload
