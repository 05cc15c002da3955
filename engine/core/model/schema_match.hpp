#pragma once

// Decides whether code can read what was stored under another schema without converting it, and
// keeps track of renamed fields.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <recount/detail/schema.hpp>

namespace recount::core {

// Whether two nodes stand for the same field or label: they have the same name, now or earlier. A
// node without a name matches any node.
[[nodiscard]] bool has_same_name(const detail::SchemaNode& left, const detail::SchemaNode& right);

// Whether both schemas have the same types in the same order. An integer may differ in width, and
// an enum may have more labels at its end in either schema. Names may differ, unless a name has
// moved to another position.
[[nodiscard]] bool has_same_shape(const detail::Schema& current, const detail::Schema& stored);

struct Rename {
  std::string was;
  std::string is;
};
// Returns the fields and labels whose names differ although neither schema declares the rename. The
// schemas must have the same shape.
[[nodiscard]] std::vector<Rename> undeclared_renames(const detail::Schema& current,
                                                     const detail::Schema& stored);
// Returns the line of C++ that declares the renames.
[[nodiscard]] std::string declaration_of(const std::vector<Rename>& renames);

// Whether code with the schema `current` can decode bytes of the schema `stored`, and give them the
// same meaning. Decoding still fails for an enum value that only `stored` has.
[[nodiscard]] bool can_read(const detail::Schema& current, const detail::Schema& stored);

// Returns `stored` with the renames and the further labels of `current`, which must have the same
// shape. A name that `stored` already lists as an earlier one does not come back.
[[nodiscard]] detail::Schema merge_names(const detail::Schema& current,
                                         const detail::Schema& stored);

// The stored form of a schema's earlier names: each with the position of its node.
using EarlierNames = std::vector<std::pair<std::uint32_t, std::string>>;
[[nodiscard]] EarlierNames earlier_names_of(const detail::Schema& schema);
// Throws DamageError if a position is out of range.
void set_earlier_names(detail::Schema& schema, const EarlierNames& names);

}  // namespace recount::core
