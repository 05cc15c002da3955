#pragma once

// Derives the Schema of a C++ type from its `serialize` function.

#include <algorithm>
#include <chrono>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <recount/detail/schema.hpp>
#include <recount/fields.hpp>
#include <recount/time.hpp>

namespace recount::detail {

// A std::chrono duration whose unit is a whole number of nanoseconds.
template <class Value>
concept WholeDuration =
    std::is_convertible_v<Value, Duration> && std::signed_integral<typename Value::rep>;

// Takes the place of a Cereal archive, and records the type of each field rather than its value. A
// type with its own save and load functions may declare `StoredAs`, a type with the same encoding.
// NOLINTBEGIN(misc-no-recursion): a struct may contain itself; max_depth bounds the recursion
class SchemaWriter {
 public:
  SchemaWriter(Schema& schema, std::uint8_t depth, std::string_view field_names = {})
      : schema_(&schema), depth_(depth), names_(field_names) {}

  template <class... Value>
  void operator()(const Value&... /*values*/) {
    (describe<Value>(next_name()), ...);
  }

  template <class Value>
  void describe(std::string_view name = {}) {
    using Form = SchemaNode::Form;
    const auto add = [&](SchemaNode::Form form, std::int64_t size = 0) {
      schema_->emplace_back(depth_, form, std::string(name), size);
      return SchemaWriter(*schema_, static_cast<std::uint8_t>(depth_ + 1));
    };
    if (depth_ == SchemaNode::max_depth) {  // NOLINT(bugprone-branch-clone): only for some types
      add(Form::opaque);
    } else if constexpr (requires { typename Value::StoredAs; }) {
      describe<typename Value::StoredAs>(name);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      add(Form::text);
    } else if constexpr (std::is_integral_v<Value>) {
      add(std::is_same_v<Value, bool> ? Form::boolean
          : std::is_signed_v<Value>   ? Form::integer
                                      : Form::natural);
    } else if constexpr (std::is_enum_v<Value>) {
      add(std::is_signed_v<std::underlying_type_t<Value>> ? Form::integer : Form::natural)
          .template label<Value>();
    } else if constexpr (WholeDuration<Value>) {
      add(Form::duration, Duration(Value(1)).count());
    } else if constexpr (requires { requires WholeDuration<typename Value::duration>; }) {
      add(Form::time, Duration(typename Value::duration(1)).count());
    } else if constexpr (std::is_empty_v<Value> ||
                         requires(Value value) { value.serialize(*this); }) {
      add(Form::record).template fields<Value>();
    } else if constexpr (requires(Value value) { value.has_value(); }) {
      add(Form::optional).template describe<typename Value::value_type>();
    } else if constexpr (requires { typename Value::second_type; }) {
      SchemaWriter both = add(Form::pair);
      both.describe<std::remove_const_t<typename Value::first_type>>();
      both.describe<typename Value::second_type>();
    } else if constexpr (requires(Value value) { value.fill(value[0]); }) {
      add(Form::array, std::tuple_size_v<Value>).template describe<typename Value::value_type>();
    } else if constexpr (std::ranges::range<Value> &&
                         requires { typename Value::allocator_type; }) {
      add(Form::list).template describe<typename Value::value_type>();
    } else {
      add(Form::opaque);
    }
  }

 private:
  template <class Enum>
  void label() {
    if constexpr (NamedEnum<Enum>) {
      for (const std::string_view name : names(Enum{})) {
        schema_->emplace_back(depth_, SchemaNode::Form::label, std::string(name), 0);
      }
    }
  }

  template <class Struct>
  void fields() {
    if constexpr (requires { Struct::field_names; }) names_ = Struct::field_names;
    [[maybe_unused]] const std::size_t first = schema_->size();
    if constexpr (!std::is_empty_v<Struct>) Struct{}.serialize(*this);
    if constexpr (requires { Struct::renamed_fields; }) {
      for (const RenamedField& renamed : Struct::renamed_fields)
        add_earlier_name(*schema_, first, renamed);
    }
  }

  // Takes the next name from `names_`, which has the form "a, b, c".
  std::string_view next_name() {
    names_.remove_prefix(std::min(names_.size(), names_.find_first_not_of(", ")));
    const std::string_view name = names_.substr(0, names_.find_first_of(", "));
    names_.remove_prefix(name.size());
    return name;
  }

  Schema* schema_;
  std::uint8_t depth_;
  std::string_view names_;
};

template <class Value>
[[nodiscard]] Schema schema_of() {
  Schema schema;
  SchemaWriter(schema, 0).describe<Value>();
  return schema;
}
// NOLINTEND(misc-no-recursion)

}  // namespace recount::detail
