#pragma once

// A compact, immutable set of Kubernetes labels.

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>

namespace recount::workload {

// A map from label keys to values. Every event and summary of a Pod carries its labels, so they are
// kept in their encoded form, as a single string that is cheap to decode, copy and compare.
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
  bool operator==(const Labels&) const = default;

 private:
  [[nodiscard]] std::string_view stored() const {
    return stored_.empty() ? std::string_view("\0", 1) : stored_;
  }
  void read(journal::ByteReader& reader);

  std::string stored_;  // the encoded map, or an empty string if there are no labels
};

}  // namespace recount::workload
