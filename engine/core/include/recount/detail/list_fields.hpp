#pragma once

// The implementation of RECOUNT_FIELDS, which checks that no field was left out of the list.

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

template <class Struct, class... Field>
void list_fields(Struct& /*whole*/, auto& archive, Field&... fields) {
  static_assert(!HasMoreFieldsThan<Struct, Field...>,
                "recount: a field of this struct would be lost; add it to its RECOUNT_FIELDS");
  archive(fields...);
}

}  // namespace recount::detail
