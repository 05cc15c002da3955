#pragma once

// How events and data declare the fields that are stored, and how enums declare their names.

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string_view>

#include <recount/detail/list_fields.hpp>

// Put this inside an event, a kind's Data, or a struct that either contains. List every field, in
// the order in which they are to be stored; leaving a field of an aggregate out is a compile error,
// and so is listing a field twice.
//
// The macro defines Cereal's `serialize`, and keeps the field names so that
// `recount timeline --events` can print them. A hand-written `serialize` also works, but its fields
// have no names.
//
// A field may be an integer, bool, enum, std::string, std::chrono type, optional, vector, array,
// map, set, pair, or a struct of these. Floating point and plain `char` are compile errors, because
// they differ between platforms.
#define RECOUNT_FIELDS(...)                                                                      \
  void serialize(auto& archive) { ::recount::detail::list_fields(*this, archive, __VA_ARGS__); } \
  void visit_listed_fields(const auto& recount_visit) { recount_visit(__VA_ARGS__); }            \
  static_assert(!::recount::detail::repeats_a_field<sizeof(#__VA_ARGS__)>(#__VA_ARGS__),         \
                "recount: a field is listed twice; list each field once in RECOUNT_FIELDS");     \
  [[maybe_unused]] static constexpr std::string_view field_names = #__VA_ARGS__;

namespace recount {

// An enum that has a function `names` in its namespace. The function returns an array with one name
// for each value, and the values must count up from 0:
//
//   enum class Color { red, green };
//   constexpr auto names(Color) { return std::array{"red", "green"}; }
//
// Such an enum prints by name, and a stored value that is out of range is reported as damage.
template <class Enum>
concept NamedEnum = requires(Enum value) { names(value).size(); };

// Returns the name of the value. Throws std::out_of_range if the value has no name.
template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names(value).at(static_cast<std::size_t>(value));
}

// Prints the name of the value.
template <NamedEnum Enum>
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << name_of(value);
}

// Returns the value with exactly that name, or nothing.
template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t index = 0; const std::string_view candidate : names(Enum{})) {
    if (candidate == name) return static_cast<Enum>(index);
    ++index;
  }
  return std::nullopt;
}

}  // namespace recount
