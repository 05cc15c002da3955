#pragma once

// Tells words and the names that Kubernetes generates from random text, such as a token.

#include <string_view>

#include "engine/capture/redaction/characters.hpp"

namespace recount::capture::redaction {

// Whether the letters could be one or more English words or abbreviations, in any usual case:
// "debug", "WARN", "IfNotPresent" or "ClusterIP".
[[nodiscard]] bool is_words(std::string_view letters);

// Whether the text is a suffix that Kubernetes generates for a name. Those have no vowels.
[[nodiscard]] bool is_generated_suffix(std::string_view text);

// Whether the text starts with a UUID.
[[nodiscard]] bool starts_with_uuid(std::string_view text);
inline constexpr std::size_t uuid_length = 36;

// Whether the text starts as the tokens of a well-known service do, such as "ghp_" or "AKIA".
[[nodiscard]] bool has_token_prefix(std::string_view text);

// The characters of base64, base64url and JSON web tokens, apart from padding.
constexpr bool is_token_character(char character) {
  return is_alnum(character) || character == '-' || character == '_' || character == '.' ||
         character == '/' || character == '+';
}

// Finds the part that looks random in `run`, which is a run of token characters in `text`. The text
// before the run tells whether a hexadecimal number is a digest. UUIDs do not count as random.
[[nodiscard]] TextRange find_random(std::string_view text, TextRange run);

// Finds a generated password or short base64 in the word that starts at `start`. Punctuation splits
// those into parts that are too short for `find_random` to judge.
[[nodiscard]] TextRange find_random_password(std::string_view text, std::size_t start);

// Whether the character may be in such a word.
constexpr bool is_password_character(char character) {
  return is_token_character(character) || character == '!' || character == '^' ||
         character == '~' || (character >= '#' && character <= '&') || character == '*' ||
         character == '@';
}

// Whether any part of the text looks random.
[[nodiscard]] bool has_random_part(std::string_view text);

}  // namespace recount::capture::redaction
