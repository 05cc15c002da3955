#pragma once

// Describes how a struct is encoded. A journal stores the schema of each event, so that a build
// without the event's code can print it, and a build with changed code can detect the change.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <recount/traits.hpp>

namespace recount::detail {

// One node of a schema's tree: the struct itself, a field, the element type of a field, and so on.
struct SchemaNode {
  // The type of a node. The numbers are stored in journals.
  enum class Form : std::uint8_t {
    opaque,  // a type with its own save and load functions, or one that is nested too deeply
    boolean,
    natural,  // an unsigned integer or enum; the children of a NamedEnum are its labels
    integer,  // a signed integer or enum
    label,    // the name of one value of an enum
    text,
    time,      // `size` is the unit, in nanoseconds
    duration,  // `size` is the unit, in nanoseconds
    optional,
    list,
    array,  // `size` is the length
    pair,
    record,  // a struct; its children are its fields
  };
  friend constexpr auto names(Form /*unused*/) {
    return std::array{"opaque",   "bool", "uint", "int",   "label", "text",  "time",
                      "duration", "opt",  "list", "array", "pair",  "struct"};
  }
  static constexpr std::uint8_t max_depth = 16;

  std::uint8_t depth = 0;
  Form form{};
  std::string name;  // of a field or a label
  std::int64_t size = 0;
  // The names that `renamed_fields` gives for this node. They are stored apart from the schema, so
  // that they are not part of a machine's hash.
  std::vector<std::string> earlier_names;

  void serialize(auto& archive) { archive(depth, form, name, size); }
  bool operator==(const SchemaNode&) const = default;
};

// The nodes of the tree in pre-order: each node is followed by its descendants.
using Schema = std::vector<SchemaNode>;

// Gives an earlier name to each node from `first` on that has the current name.
void add_earlier_name(Schema& schema, std::size_t first, const RenamedField& renamed);

}  // namespace recount::detail
