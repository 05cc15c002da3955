#include "engine/cli/render/json_writer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace recount::cli {

void JsonWriter::start_line() {
  const int spaces = indent_ * depth_;
  if (indent_ >= 0) (out += '\n').append(static_cast<std::size_t>(spaces), ' ');
}

void JsonWriter::start_value() {
  if (std::exchange(follows_key_, false) || depth_ == 0) return;
  if (!std::exchange(is_first_, false)) out += ',';
  start_line();
}

void JsonWriter::begin(char bracket) {
  start_value();
  out += bracket;
  ++depth_;
  is_first_ = true;
}

void JsonWriter::end(char bracket) {
  --depth_;
  if (!std::exchange(is_first_, false)) start_line();
  out += bracket;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  out += ':';
  if (indent_ >= 0) out += ' ';
  follows_key_ = true;
  return *this;
}

void JsonWriter::text(std::string_view value) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  start_value();
  if (std::ranges::all_of(value, is_plain)) {
    ((out += '"') += value) += '"';
  } else {
    out += to_json_text(value);
  }
}

void JsonWriter::literal(std::string_view json) {
  start_value();
  out += json;
}

void JsonWriter::integer(std::optional<std::int64_t> value) {
  literal(value ? fmt::format_int(*value).c_str() : "null");
}

void JsonWriter::time(std::optional<Time> value) {
  if (value) return text(format_time(*value));
  integer(std::nullopt);
}

// NOLINTNEXTLINE(misc-no-recursion): an answer has few levels
void JsonWriter::value(const JsonValue& value) {
  if (value.is_string()) return text(value.get_ref<const std::string&>());
  if (value.is_null()) return integer(std::nullopt);
  if (value.is_boolean()) return literal(value.get<bool>() ? "true" : "false");
  if (value.type() == JsonValue::value_t::number_integer) return integer(value.get<std::int64_t>());
  if (!value.is_structured()) return literal(to_json_text(value));
  begin(value.is_object() ? '{' : '[');
  for (auto member = value.begin(); member != value.end(); ++member)
    (value.is_object() ? key(member.key()) : *this).value(*member);
  end(value.is_object() ? '}' : ']');
}

void JsonWriter::identity(const Name& name, const std::string& uid) {
  key("group").text(name.group);
  key("kind").text(name.kind);
  key("namespace").text(name.space);
  key("name").text(name.name);
  key("uid").text(uid);
}

}  // namespace recount::cli
