#include "engine/capture/syntax/json.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "engine/capture/syntax/json_document.hpp"
#include "engine/capture/syntax/json_text.hpp"

namespace recount::capture {
namespace {

template <class Number>
std::errc error_of_reading(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return end == text.end() ? error : std::errc::invalid_argument;
}

// simdjson refuses an integer that does not fit 64 bits, although Go writes every double below 1e21
// as one. This gives each such integer an exponent, and quotes a number that fits no double either.
std::string with_readable_numbers(std::string_view text) {
  constexpr std::errc too_large = std::errc::result_out_of_range;
  std::string json;
  while (!text.empty()) {
    const std::size_t size = text.starts_with('"') ? size_of_json_value(text).value_or(text.size())
                                                   : text.find_first_not_of("0123456789+-.eE");
    const std::string_view token = text.substr(0, std::max<std::size_t>(size, 1));
    text.remove_prefix(token.size());
    if (token.size() > 1 && error_of_reading<double>(token) == too_large) {
      append_quoted(json, token);
      continue;
    }
    json += token;
    if (error_of_reading<std::int64_t>(token) == too_large &&
        error_of_reading<std::uint64_t>(token) != std::errc())
      json += "e0";
  }
  return json;
}

// `parse` takes a std::string or a std::string_view, and returns simdjson's result.
template <class Text>
Json parse_with(const auto& parse, const Text& text, simdjson::error_code& error) {
  simdjson::dom::element root;
  error = parse(text).get(root);
  // Newer releases of simdjson have an error of their own for a large integer.
  if (error != simdjson::SUCCESS && error != simdjson::TAPE_ERROR) {
    const std::string readable = with_readable_numbers(text);
    if (readable.size() != text.size()) error = parse(readable).get(root);
  }
  return error == simdjson::SUCCESS ? Json(root) : Json();
}

std::string_view cause_of(simdjson::error_code error) {
  switch (error) {
    case simdjson::SUCCESS: return "it is null";
    case simdjson::UTF8_ERROR: return "it is not UTF-8";
    case simdjson::DEPTH_ERROR: return "it is nested too deeply";
    case simdjson::NUMBER_ERROR: return "it has a malformed number";
    default: return "it is malformed JSON";
  }
}

}  // namespace

[[gnu::flatten]] Json Json::operator[](std::string_view key) const {
  simdjson::dom::object object;
  if (!element_ || element_->get(object) != simdjson::SUCCESS) return {};
  // Comparing the first letters avoids most of the calls of memcmp that `at_key` would make.
  for (auto member = object.begin(), end = object.end(); member != end; ++member) {
    if (member.key_length() == key.size() && (key.empty() || *member.key_c_str() == key.front()) &&
        member.key() == key)
      return Json(member.value());
  }
  return {};
}

bool Json::is_true() const {
  bool value = false;
  return (element_ && element_->get(value) == simdjson::SUCCESS && value) || text() == "true" ||
         text() == "True" || text() == "TRUE";
}

std::string Json::scalar() const {
  if (!element_ || is_object() || is_array()) return "";
  if (element_->is_bool()) return element_->get_bool().value_unsafe() ? "true" : "false";
  if (element_->is_int64()) return std::to_string(element_->get_int64().value_unsafe());
  return is_text() ? std::string(text()) : simdjson::minify(*element_);
}

std::string Json::json() const { return element_ ? simdjson::minify(*element_) : "null"; }

std::optional<std::int64_t> Json::integer() const {
  std::int64_t value = 0;
  if (element_ && element_->get(value) == simdjson::SUCCESS) return value;
  if (const std::string_view digits = text(); !digits.empty()) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
  }
  // Tools that store every number as a double write 3.0 for 3.
  constexpr double max_exact = 1e15;
  double real = 0;
  if (!element_ || element_->get(real) != simdjson::SUCCESS || real > max_exact ||
      real < -max_exact) {
    return std::nullopt;
  }
  value = static_cast<std::int64_t>(real);
  return static_cast<double>(value) == real ? std::optional(value) : std::nullopt;
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  each_item([&](Json item) { items.push_back(item); });
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  each_member([&](std::string_view key, Json value) { members.emplace_back(key, value); });
  return members;
}

Json JsonParser::parse(std::string_view text) {
  return parse_with(
      [this](std::string_view json) { return parser_.parse(json.data(), json.size()); }, text,
      error_);
}

std::string_view JsonParser::error() const { return cause_of(error_); }

JsonDocument::JsonDocument(const std::string& text)
    : document_(std::make_unique<simdjson::dom::document>()) {
  // A parser keeps buffers for the largest text that it has seen.
  constexpr std::size_t max_size_for_shared_parser = 256U << 10U;
  thread_local simdjson::dom::parser shared_parser;
  simdjson::dom::parser own_parser;
  simdjson::dom::parser& parser =
      text.size() <= max_size_for_shared_parser ? shared_parser : own_parser;
  root_ = parse_with(
      [&](const std::string& json) { return parser.parse_into_document(*document_, json); }, text,
      error_);
}

std::string JsonDocument::padded(std::string_view text) {
  std::string copy;
  copy.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  copy += text;
  return copy;
}

std::string_view JsonDocument::error() const { return cause_of(error_); }

void append_quoted(std::string& json, std::string_view text) {
  const auto is_special = [](unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
  };
  json += '"';
  while (!text.empty()) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, is_special) - text.begin());
    json += text.substr(0, plain);
    if (plain == text.size()) break;
    const char special = text[plain];
    if (special >= ' ') {
      (json += '\\') += special;
    } else {
      json += fmt::format("\\u{:04x}", int{special});
    }
    text.remove_prefix(plain + 1);
  }
  json += '"';
}

}  // namespace recount::capture
