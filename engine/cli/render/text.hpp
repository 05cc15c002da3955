#pragma once

// Formats numbers, times and untrusted strings for a terminal.

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/cli.hpp>
#include "engine/core/model/transition.hpp"

namespace recount::cli {

// Replaces control characters and invalid UTF-8 with escapes such as \x1b. Pass all text from a
// capture or a journal through this function before printing it.
[[nodiscard]] std::string escape_for_terminal(std::string_view text);
// Such text needs no escaping, and takes one column for each byte.
[[nodiscard]] bool is_printable_ascii(std::string_view text);

// Collapses the message onto one line. If the line is longer than `width` bytes, its middle is
// replaced by "[...]". The end is kept because error messages put the cause there.
[[nodiscard]] std::string abbreviate(std::string_view message, std::size_t width = 360);

// Formats the time as RFC 3339, without the fraction of a second.
[[nodiscard]] std::string format_second(Time time);

// Returns, for example, "1 record" or "12,345 records".
[[nodiscard]] std::string format_count(std::uint64_t count, std::string_view noun);
// Returns, for example, "12,345".
[[nodiscard]] std::string format_number(std::uint64_t number);

// Returns, for example, "1.5 MB". The units are powers of 1000.
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

// Returns "(none)" for an absent value.
[[nodiscard]] std::string to_text(const core::Value& value);

// Quotes the text, if necessary, so that a shell reads it as one word.
[[nodiscard]] std::string shell_quote(std::string_view text);

// Prints "warning: " and the escaped text on standard error.
void warn(const Console& console, std::string_view warning);

}  // namespace recount::cli
