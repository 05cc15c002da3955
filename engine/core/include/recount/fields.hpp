#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string_view>

#include <recount/detail/list_fields.hpp>

// Lists a struct's fields, in the order in which they are stored. It is Cereal's `serialize`, plus
// the names that `recount timeline --events` prints; a `serialize` of your own works too.
#define RECOUNT_FIELDS(...)                                                                      \
  void serialize(auto& archive) { ::recount::detail::list_fields(*this, archive, __VA_ARGS__); } \
  [[maybe_unused]] static constexpr std::string_view field_names = #__VA_ARGS__;

namespace recount {

// An enum with a function `names(Enum)` beside it, which returns an array with a name for each of
// its values, from 0. Stored values of such an enum are checked when they are read.
template <class Enum>
concept NamedEnum = requires(Enum value) { names(value).size(); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << name_of(value);
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t index = 0; const std::string_view candidate : names(Enum{})) {
    if (candidate == name) return static_cast<Enum>(index);
    ++index;
  }
  return std::nullopt;
}

}  // namespace recount
