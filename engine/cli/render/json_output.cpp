#include "engine/cli/render/json_output.hpp"

#include <utility>

namespace recount::cli {

std::string to_json_text(const JsonValue& value, int indent) {
  return value.dump(indent, ' ', true, JsonValue::error_handler_t::replace);
}

void add_identity(JsonValue& object, const Name& name, const std::string& uid) {
  object["group"] = name.group;
  object["kind"] = name.kind;
  object["namespace"] = name.space;
  object["name"] = name.name;
  object["uid"] = uid;
}

JsonValue json_of(const core::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return *number;
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? JsonValue(*text) : JsonValue();
}

JsonValue json_of(std::optional<Time> time) {
  return time ? JsonValue(format_time(*time)) : JsonValue();
}

void print_json(const Console& console, const JsonValue& value) {
  console.out << to_json_text(value, 2) << '\n';
}

void print_answer(const Console& console, JsonValue answer,
                  const std::vector<std::string>& warnings) {
  answer["warnings"] = warnings;
  print_json(console, answer);
}

void JsonStream::print_key(std::string_view name) {
  *out_ << (std::exchange(has_members_, true) ? ",\n  \"" : "{\n  \"") << name << "\": ";
}

void JsonStream::member(std::string_view name, const JsonValue& value) {
  print_key(name);
  *out_ << to_json_text(value);
}

void JsonStream::begin_list(std::string_view name) {
  print_key(name);
  *out_ << '[';
  has_elements_ = false;
}

void JsonStream::element(const JsonValue& value) { element_text(to_json_text(value)); }

void JsonStream::element_text(std::string_view json) {
  *out_ << (std::exchange(has_elements_, true) ? ",\n    " : "\n    ") << json;
}

void JsonStream::end_list() { *out_ << (has_elements_ ? "\n  ]" : "]"); }

void JsonStream::end() { *out_ << "\n}\n"; }

}  // namespace recount::cli
