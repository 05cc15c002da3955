#pragma once

#include <optional>
#include <string_view>
#include <utility>

namespace recount::release {

// Consumes a text from left to right. The text must outlive the scanner.
//
// The log's parsers do not use RE2, because an import parses every line of a log, and RE2 needs
// several times as many instructions to extract the same fields.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // Consumes `prefix` if the text starts with it, and returns whether it did.
  bool skip(std::string_view prefix) {
    if (!text_.starts_with(prefix)) return false;
    text_.remove_prefix(prefix.size());
    return true;
  }
  // Consumes the text up to and including the first `delimiter`, and returns the part before it. If
  // there is no delimiter, consumes nothing and returns nothing.
  std::optional<std::string_view> read_until(std::string_view delimiter) {
    const std::size_t at = text_.find(delimiter);
    if (at == std::string_view::npos) return std::nullopt;
    return std::exchange(text_, text_.substr(at + delimiter.size())).substr(0, at);
  }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

}  // namespace recount::release
