#pragma once

// Visits the fields of a plain struct that does not list them. Boost.PFR does the same, but it
// fails to compile for a struct with a base class, an array or a bit-field. Any struct can be a
// Summary, so here such a struct either works or merely fails the concept.

#include <cstddef>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>

namespace recount::detail {

inline constexpr std::size_t max_struct_fields = 32;

// NOLINTBEGIN(google-explicit-constructor): each stands for any initialiser of its sort
template <class Struct, std::size_t position>
struct AnyMemberOf {
  template <class Field>
    requires(!std::is_same_v<std::remove_cv_t<Field>, Struct>)
  operator Field&() const&&;
};

template <class Struct>
struct AnyBaseOf {
  template <class Base>
    requires(std::is_base_of_v<Base, Struct> && !std::is_same_v<std::remove_cv_t<Base>, Struct>)
  operator Base() const;
};
// NOLINTEND(google-explicit-constructor)

// Parentheses, unlike braces, never spread initialisers over the elements of an array.
template <class Struct, std::size_t... position>
constexpr bool has_exactly(std::index_sequence<position...> /*positions*/) {
  return requires { Struct(AnyMemberOf<Struct, position>{}...); } && !requires {
    Struct{AnyMemberOf<Struct, position>{}..., {}};
  } && !requires { Struct{AnyMemberOf<Struct, position>{}..., AnyMemberOf<Struct, 0>{}}; };
}

// Returns the number of fields, or more than `max_struct_fields` if they cannot be counted.
template <class Struct, std::size_t tried = 1>
constexpr std::size_t count_fields() {
  if constexpr (std::is_empty_v<Struct>) {
    return 0;
  } else if constexpr (tried > max_struct_fields ||
                       has_exactly<Struct>(std::make_index_sequence<tried>())) {
    return tried;
  } else {
    return count_fields<Struct, tried + 1>();
  }
}

template <class Struct>
concept PlainStruct = std::is_class_v<Struct> && std::is_aggregate_v<Struct> && !requires {
  Struct(AnyBaseOf<Struct>{});
} && count_fields<Struct>() <= max_struct_fields;

// Returns `visit(fields...)`.
template <PlainStruct Struct>
constexpr auto with_struct_fields([[maybe_unused]] const Struct& value, auto visit) {
  constexpr std::size_t count = count_fields<Struct>();
#define RECOUNT_VISIT_FIELDS(unused_z, n, unused_data)    \
  if constexpr (count == (n)) {                           \
    const auto& [BOOST_PP_ENUM_PARAMS(n, field)] = value; \
    return visit(BOOST_PP_ENUM_PARAMS(n, field));         \
  }
  BOOST_PP_REPEAT_FROM_TO(1, 33, RECOUNT_VISIT_FIELDS, ~)
#undef RECOUNT_VISIT_FIELDS
  if constexpr (count == 0) return visit();
}

// Provides the addresses of a struct's fields at compile time, without constructing the struct.
template <class Struct>
union Unconstructed {
  constexpr Unconstructed() : unused() {}
  constexpr ~Unconstructed() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  char unused;
  Struct value;
};
template <class Struct>
inline constexpr Unconstructed<Struct> unconstructed;

template <class Struct, std::size_t position>
constexpr auto address_of_field() {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): only addresses are taken
  return with_struct_fields(unconstructed<Struct>.value, [](const auto&... fields) {
    return std::get<position>(std::tuple(std::addressof(fields)...));
  });
}

// The compiler's name for this function ends with the field's name and some brackets.
template <auto address>
auto name_at() {
  std::string_view name = __PRETTY_FUNCTION__;
  name = name.substr(0, name.find_last_not_of(")]}") + 1);
  return name.substr(name.find_last_of(".:") + 1);
}

// Returns an empty name for a bit-field, which has no address.
template <class Struct, std::size_t position>
std::string_view field_name_of() {
  if constexpr (requires { name_at<address_of_field<Struct, position>()>(); })
    return name_at<address_of_field<Struct, position>()>();
  return {};
}

}  // namespace recount::detail
