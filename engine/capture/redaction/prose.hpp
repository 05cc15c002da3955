#pragma once

// Tells whether the words after a credential's name are its value or the rest of a sentence.

#include <cstddef>
#include <string_view>

#include "engine/capture/redaction/characters.hpp"

namespace recount::capture::redaction {

// The word at `start` if it consists of letters, and only punctuation or a space follows it.
[[nodiscard]] std::string_view word_at(std::string_view text, std::size_t start);

// Whether the sentence goes on at `start`, as in "failed to get token: context deadline exceeded".
[[nodiscard]] bool continues_sentence(std::string_view text, std::size_t start);

// Whether the text at `start`, after `name` and a colon, is the cause of a failure or the name of a
// Secret or key: "cannot get token: x509: ...", "Created secret: shop/db", "missing key: tls.crt".
[[nodiscard]] bool is_cause_or_reference(std::string_view text, TextRange name, std::size_t start);

// Skips the words that join a name to its value, such as "is set to ", "provided: " or
// "for user bob: ". Returns `start` if there are none.
[[nodiscard]] std::size_t after_linking_words(std::string_view text, std::size_t start);

}  // namespace recount::capture::redaction
