#pragma once

// Uses the stored schema of an event or of data to print it without its code.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <recount/detail/schema.hpp>

namespace recount::core {

// A field of an event, formatted for people.
struct Field {
  std::string name;
  std::string text;
};

// A node of a schema, followed by all its descendants.
using SchemaTree = std::span<const detail::SchemaNode>;

// Splits a tree into the subtrees of its root's children.
[[nodiscard]] std::vector<SchemaTree> subtrees(SchemaTree tree);

// Throws DamageError unless the nodes are properly nested. The other functions here assume that
// they are, so call this on every schema that is read from a journal.
void validate_schema(const detail::Schema& schema);

// Lists the top-level fields and their types for an error message, as in "node: text, lun: uint".
[[nodiscard]] std::string describe_fields(const detail::Schema& schema);

// Decodes the fields of an event, leaving out those that are absent or empty. A field without a
// name is named by its position, from 1. If the bytes do not match the schema, the result is a
// single field, "bytes", with their number.
[[nodiscard]] std::vector<Field> decode_fields(std::string_view bytes,
                                               const detail::Schema& schema);

// Formats fields as "a=1 b=2".
[[nodiscard]] std::string join(const std::vector<Field>& fields);

}  // namespace recount::core
