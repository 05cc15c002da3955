#pragma once

// What the schema of an event tells a build that lacks its code, or has other code for it.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <recount/detail/schema.hpp>

namespace recount::core {

struct Field {
  std::string name;
  std::string text;
};

// The parts just below the first, each with all that is below it.
[[nodiscard]] std::vector<std::span<const detail::SchemaNode>> subtrees(
    std::span<const detail::SchemaNode> tree);

// Throws DamageError unless the parts nest as the functions below need them to.
void validate_schema(const detail::Schema& schema);

// Whether code that stores `current` takes the same meaning from what was stored as `stored`. A
// field may have been renamed, and an enum may have gained labels.
[[nodiscard]] bool can_read(const detail::Schema& current, const detail::Schema& stored);

// "node: text, lun: uint"
[[nodiscard]] std::string describe_fields(const detail::Schema& schema);

// The stored fields as people read them, without those that are absent or empty. Unnamed ones are
// numbered. If the schema cannot explain the bytes, the one field is their number.
[[nodiscard]] std::vector<Field> decode_fields(std::string_view bytes,
                                               const detail::Schema& schema);

// "a=1 b=2"
[[nodiscard]] std::string join(const std::vector<Field>& fields);

}  // namespace recount::core
