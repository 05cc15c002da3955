#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>

namespace recount::workload {

// Every event and summary of a Pod carries its labels, so they are kept as they are stored: in one
// piece, which is quick to read, copy and compare.
class Labels {
 public:
  using Map = std::map<std::string, std::string>;
  using StoredAs = Map;

  Labels() = default;
  explicit Labels(const Map& labels);
  Labels(std::initializer_list<Map::value_type> labels) : Labels(Map(labels)) {}

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  // Whether it has each of those, with the same value.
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

  std::string stored_;  // empty if there are none
};

}  // namespace recount::workload
