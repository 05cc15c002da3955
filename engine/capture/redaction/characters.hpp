#pragma once

// ASCII character classes and word lists. Unlike <cctype>, these ignore the locale and are inlined.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_set>

namespace recount::capture::redaction {

inline constexpr auto npos = std::string_view::npos;

constexpr bool is_lower(char character) { return character >= 'a' && character <= 'z'; }
constexpr bool is_upper(char character) { return character >= 'A' && character <= 'Z'; }
constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }
constexpr bool is_letter(char character) { return is_lower(character) || is_upper(character); }
constexpr bool is_alnum(char character) { return is_letter(character) || is_digit(character); }
constexpr bool is_hex(char character) {
  return is_digit(character) || (character >= 'a' && character <= 'f');
}
constexpr char to_lower(char character) {
  return is_upper(character) ? static_cast<char>(character - 'A' + 'a') : character;
}
constexpr bool is_among(char character, std::string_view characters) {
  return characters.find(character) != npos;
}
constexpr bool includes(std::string_view text, std::string_view part) {
  return text.find(part) != npos;
}

// The character at `position`, or 0 outside the text. `position - 1` may wrap round.
constexpr char char_at(std::string_view text, std::size_t position) {
  return position < text.size() ? text[position] : '\0';
}

// The end of the run of characters that starts at `position` and that `matches` accepts.
constexpr std::size_t run_end(std::string_view text, std::size_t position, auto matches) {
  while (position < text.size() && matches(text[position])) ++position;
  return position;
}

// Whether the text is not empty, and `matches` accepts all its characters.
constexpr bool consists_of(std::string_view text, auto matches) {
  return !text.empty() && run_end(text, 0, matches) == text.size();
}

// Removes the text up to and including the first of `separators`, and returns the part before it.
constexpr std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view part = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

// A range of positions in a text.
struct TextRange {
  std::size_t start = 0;
  std::size_t end = 0;

  [[nodiscard]] bool empty() const { return start >= end; }
  [[nodiscard]] std::string_view of(std::string_view text) const {
    return text.substr(start, end - start);
  }
};

// A set of words, given as one string literal with spaces between them.
class WordSet {
 public:
  explicit WordSet(std::string_view words) {
    while (!words.empty()) {
      const std::string_view word = take_until(words, " ");
      words_.insert(word);
      lengths_[initial(word)] |= length_bit(word);
    }
  }
  [[nodiscard]] bool has(std::string_view word) const {
    return (lengths_[initial(word)] & length_bit(word)) != 0 && words_.contains(word);
  }

 private:
  static constexpr std::size_t initials = 64;
  static std::size_t initial(std::string_view word) {
    return static_cast<std::uint8_t>(char_at(word, 0)) % initials;
  }
  static std::uint32_t length_bit(std::string_view word) { return 1U << (word.size() % 32); }

  std::unordered_set<std::string_view> words_;
  // The lengths of the words with each first character. They rule out most words without hashing.
  std::array<std::uint32_t, initials> lengths_{};
};

}  // namespace recount::capture::redaction
