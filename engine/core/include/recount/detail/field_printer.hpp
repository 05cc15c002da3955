#pragma once

#include <chrono>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <recount/detail/definition.hpp>
#include <recount/fields.hpp>
#include <recount/time.hpp>

namespace recount::detail {

// Stands in for an archive, to turn a struct's fields into text for people.
class FieldPrinter {
 public:
  // Fields that are absent or empty are left out. Unnamed ones are numbered.
  template <class Struct>
  [[nodiscard]] static std::vector<Field> fields_of(Struct value) {
    FieldPrinter printer;
    if constexpr (requires { Struct::field_names; }) printer.names_ = Struct::field_names;
    if constexpr (requires { value.serialize(printer); }) value.serialize(printer);
    return std::move(printer.fields_);
  }

  void operator()(const auto&... values) { (add(text_of(values)), ...); }

  // "a=1 b=2"
  [[nodiscard]] static std::string join(const std::vector<Field>& fields);

 private:
  void add(std::string text);

  template <class Value>
  static std::string text_of(const Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      return value;
    } else if constexpr (std::is_same_v<Value, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_integral_v<Value>) {
      return std::to_string(value);
    } else if constexpr (NamedEnum<Value>) {
      return std::string(name_of(value));
    } else if constexpr (std::is_enum_v<Value>) {
      return std::to_string(static_cast<std::underlying_type_t<Value>>(value));
    } else if constexpr (std::is_convertible_v<Value, Time>) {
      return format_time(value);
    } else if constexpr (std::is_convertible_v<Value, std::chrono::seconds>) {
      return std::to_string(std::chrono::seconds(value).count()) + "s";
    } else if constexpr (std::is_convertible_v<Value, Duration>) {
      return std::to_string(Duration(value).count()) + "ns";
    } else if constexpr (requires { value.has_value(); }) {
      return value ? text_of(*value) : "";
    } else if constexpr (requires { value.second; }) {
      return text_of(value.first) + '=' + text_of(value.second);
    } else if constexpr (std::ranges::range<Value>) {
      std::string items;
      for (const auto& item : value) items += (items.empty() ? "[" : ", ") + text_of(item);
      return items.empty() ? "" : items + ']';
    } else {
      return '{' + join(fields_of(value)) + '}';
    }
  }

  std::string_view names_;
  std::size_t position_ = 0;
  std::vector<Field> fields_;
};

}  // namespace recount::detail
