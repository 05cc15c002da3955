#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <simdjson.h>

#include <recount/time.hpp>

namespace recount::capture {

// A value in a parsed document, or no value. What is missing, null or of another type than the one
// asked for reads as empty, since a capture may hold anything.
class Json {
 public:
  Json() = default;
  explicit Json(simdjson::dom::element element) {
    if (!element.is_null()) element_ = element;
  }

  [[nodiscard]] Json operator[](std::string_view key) const;
  explicit operator bool() const { return element_.has_value(); }

  [[nodiscard]] bool is_object() const { return element_ && element_->is_object(); }
  [[nodiscard]] bool is_array() const { return element_ && element_->is_array(); }
  [[nodiscard]] bool is_text() const { return element_ && element_->is_string(); }
  [[nodiscard]] bool is_true() const;

  [[nodiscard]] std::string_view text() const {
    std::string_view value;
    return element_ && element_->get(value) == simdjson::SUCCESS ? value : "";
  }
  // Also of a number or a boolean, which is what YAML makes of text that lacks its quotes.
  [[nodiscard]] std::string scalar() const;
  // Also of digits in quotes.
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<Time> time() const { return parse_time(text()); }
  [[nodiscard]] std::vector<Json> items() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, Json>> members() const;
  // The same without a list, for walking whole objects.
  // NOLINTBEGIN(misc-no-recursion): the parser caps the depth
  void each_item(auto visit) const {
    simdjson::dom::array array;
    if (!element_ || element_->get(array) != simdjson::SUCCESS) return;
    for (const simdjson::dom::element item : array) visit(Json(item));
  }
  void each_member(auto visit) const {
    simdjson::dom::object object;
    if (!element_ || element_->get(object) != simdjson::SUCCESS) return;
    for (const auto [key, value] : object) visit(key, Json(value));
  }
  // NOLINTEND(misc-no-recursion)

 private:
  std::optional<simdjson::dom::element> element_;
};

// What it returns is valid until it parses again.
class JsonParser {
 public:
  // No value if the text is not JSON; `error` then says why.
  [[nodiscard]] Json parse(std::string_view text);
  [[nodiscard]] std::string_view error() const;

 private:
  simdjson::dom::parser parser_;
  simdjson::error_code error_{};
};

// Appends the text as a JSON string.
void append_quoted(std::string& json, std::string_view text);

}  // namespace recount::capture
