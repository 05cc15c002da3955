#pragma once

// Reads a machine's data from a snapshot that an earlier or a later build may have written.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/detail/codec.hpp>

#include "engine/core/model/machine_layout.hpp"
#include "engine/core/model/schema_conversion.hpp"
#include "engine/core/state/resource.hpp"

namespace recount::core {

// An older version of the data goes through the machine's `upgrade` functions. If the struct for
// the stored version has other fields, or the stored version is newer than the build's, the data is
// read by field name, provided that it has every field that the build needs.
class DataReader {
 public:
  // With `accepts_renames`, a field of the same type in the same position may have any name. Throws
  // UnreadableKind.
  DataReader(const Definition& machine, const DataLayout& stored, bool accepts_renames = false);

  // Throws UnreadableKind if the machine's struct cannot hold a stored value.
  void load(Resource& resource, std::string_view bytes, Decoder& decoder) const;
  [[nodiscard]] std::vector<std::string> dropped_fields() const {
    return conversion_ ? conversion_->dropped_fields() : std::vector<std::string>();
  }

 private:
  std::uint32_t version_;  // the version of the struct that the bytes are decoded as
  std::optional<Conversion> conversion_;
};

}  // namespace recount::core
