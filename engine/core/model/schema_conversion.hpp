#pragma once

// Converts encoded data from one schema to another, by the names of the fields, without the code of
// either struct.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/detail/schema.hpp>

namespace recount::core {

// Re-encodes values of one schema in another schema whose fields are all among those of the first.
// Fields may be left out or reordered, at any depth, and so may the labels of an enum.
class Conversion {
 public:
  // Returns nothing if `to` has a field that `from` lacks or has with another type, or if `from`
  // contains a type whose encoding is unknown.
  [[nodiscard]] static std::optional<Conversion> between(const detail::Schema& from,
                                                         const detail::Schema& to);

  // Throws DamageError if the bytes do not match the schema, or hold a value that `to` lacks.
  [[nodiscard]] std::string operator()(std::string_view bytes) const;
  // The fields that are left out. A nested field is named as in "spec.replicas".
  [[nodiscard]] const std::vector<std::string>& dropped_fields() const { return dropped_; }

  // How to convert one node of the schema.
  struct Step {  // NOLINT(misc-no-recursion): it is as deep as the schema
    detail::SchemaNode::Form from{};
    detail::SchemaNode::Form to{};
    std::int64_t size = 0;    // the length of an array
    std::vector<Step> parts;  // one for each child of the node in `from`
    // For a struct or a pair, the part that gives each field of `to`.
    std::vector<std::size_t> sources;
    // For an enum, the position in `to` of each label of `from`.
    std::vector<std::optional<std::size_t>> labels;
  };

 private:
  Step root_;
  std::vector<std::string> dropped_;
};

// Pairs the fields of a stored struct with those of the current struct, in order to compare a
// stored value with a computed one. Fields pair by name. A field whose name is gone pairs with a
// new field of the same type in the same position, since it has probably been renamed.
struct FieldPairing {
  FieldPairing(detail::Schema stored_schema, detail::Schema current_schema);

  // Copies of the two schemas, in which paired fields share a name.
  detail::Schema stored;
  detail::Schema current;
  detail::Schema common;  // `stored` without the fields that have no partner
};

}  // namespace recount::core
