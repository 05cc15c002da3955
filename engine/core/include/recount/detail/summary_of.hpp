#pragma once

// SummaryOf<Kind> is the kind's Summary, or std::monostate if the kind cannot be a child.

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
