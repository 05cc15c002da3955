#pragma once

// The implementation of RECOUNT_FIELDS, which checks that no field was left out of the list, or
// listed twice.

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

namespace recount::detail {

// Converts to any type, so that it can initialise any field in an unevaluated expression.
template <class Listed>
struct AnyField {
  template <class Field>
  operator Field&() const&&;  // NOLINT(google-explicit-constructor): it stands for any field
};

// An aggregate has an unlisted field if it accepts one more initialiser than there are listed
// fields.
template <class Struct, class... Listed>
concept HasMoreFieldsThan =
    std::is_aggregate_v<Struct> && requires { Struct{AnyField<Listed>{}..., AnyField<void>{}}; };

// Removes the spaces, parentheses and `this->` that do not change which field an entry names.
constexpr std::string_view bare_field(std::string_view entry) {
  constexpr std::string_view self = "this->";
  for (;;) {
    if (entry.starts_with(' ')) {
      entry.remove_prefix(1);
    } else if (entry.ends_with(' ')) {
      entry.remove_suffix(1);
    } else if (entry.starts_with(self)) {
      entry.remove_prefix(self.size());
    } else if (entry.starts_with('(') && entry.ends_with(')')) {
      entry = entry.substr(1, entry.size() - 2);
    } else {
      return entry;
    }
  }
}

// Whether two entries of a list such as "a, b.c, Base<A, B>::d" are the same. `Size` is the length
// of the list.
template <std::size_t Size>
constexpr bool repeats_a_field(std::string_view list) {
  std::array<std::string_view, (Size / 2) + 1> entries{};
  std::size_t count = 0;
  int depth = 0;
  for (std::size_t start = 0, end = 0; end <= list.size(); ++end) {
    const char next = end < list.size() ? list[end] : ',';
    if (next == '(' || next == '[' || next == '<') ++depth;
    if (next == ')' || next == ']' || (next == '>' && list[end - 1] != '-')) --depth;
    if (next != ',' || depth != 0) continue;
    const std::string_view entry = bare_field(list.substr(start, end - start));
    for (std::size_t earlier = 0; earlier < count; ++earlier) {
      if (entries[earlier] == entry) return true;
    }
    entries[count++] = entry;
    start = end + 1;
  }
  return false;
}

template <class Struct, class... Field>
void list_fields(Struct& /*whole*/, auto& archive, Field&... fields) {
  static_assert(!HasMoreFieldsThan<Struct, Field...>,
                "recount: a field of this struct would be lost; add it to its RECOUNT_FIELDS");
  archive(fields...);
}

}  // namespace recount::detail
