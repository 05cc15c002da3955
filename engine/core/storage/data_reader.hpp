#pragma once

// Reads a machine's data from a snapshot that an earlier or a later build may have written.

#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/core/model/machine_layout.hpp"
#include "engine/core/model/schema_conversion.hpp"
#include "engine/core/state/resource.hpp"

namespace recount::core {

// Runs `work`, which calls a machine's `upgrade` or `summary`, and turns whatever those throw into
// a MachineError.
void run_machine_code(const Resource& resource, auto work) {
  try {
    work();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(MachineError(to_string(resource.name) + ": " + error.what()));
  }
}

[[nodiscard]] std::string encoded_data(const Resource& resource);

// Compares stored data with the data that a machine now holds, in the fields that both have.
class OldFields {
 public:
  OldFields(const DataLayout& stored, const Definition& machine);

  [[nodiscard]] bool are_equal(std::string_view stored, std::string_view current) const;
  // Whether two values of the machine's own data differ only in new fields.
  [[nodiscard]] bool are_equal_in_both(std::string_view left, std::string_view right) const;

 private:
  [[nodiscard]] bool print_the_same(std::string_view stored, std::string_view current) const;

  FieldPairing pairing_;
  std::optional<Conversion> from_stored_;
  std::optional<Conversion> from_current_;
};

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
  // Whether `load` has run an `upgrade` that changed a field of those bytes.
  [[nodiscard]] bool has_changed_old_field(const Resource& resource, std::string_view bytes) const {
    return upgraded_ && !upgraded_->are_equal(bytes, encoded_data(resource));
  }
  [[nodiscard]] std::vector<std::string> dropped_fields() const {
    return conversion_ ? conversion_->dropped_fields() : std::vector<std::string>();
  }

 private:
  std::uint32_t version_;  // the version of the struct that the bytes are decoded as
  std::optional<Conversion> conversion_;
  std::optional<OldFields> upgraded_;  // set if the stored version is an older one
};

}  // namespace recount::core
