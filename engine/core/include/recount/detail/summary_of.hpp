#pragma once

#include <type_traits>
#include <variant>

namespace recount::detail {

template <class Kind>
struct SummaryOrNothing : std::type_identity<std::monostate> {};
template <class Kind>
  requires requires { typename Kind::Summary; }
struct SummaryOrNothing<Kind> : std::type_identity<typename Kind::Summary> {};
template <class Kind>
using SummaryOf = typename SummaryOrNothing<Kind>::type;

}  // namespace recount::detail
