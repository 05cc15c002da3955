#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace recount::detail {

// One part of a stored struct: the struct itself, a field, what a field holds, and so on down.
struct SchemaNode {
  enum class Form : std::uint8_t {
    opaque,  // a type that stores itself by functions of its own
    boolean,
    natural,  // below this and the next may be the labels of an enum
    integer,
    label,
    text,
    time,      // `size` is the unit, in nanoseconds
    duration,  // likewise
    optional,
    list,
    array,  // `size` is the length
    pair,
    record,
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

  void serialize(auto& archive) { archive(depth, form, name, size); }
};

// How a struct is stored. Each part is followed by those below it.
using Schema = std::vector<SchemaNode>;

}  // namespace recount::detail
