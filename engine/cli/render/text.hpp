#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/cli.hpp>
#include "engine/core/model/transition.hpp"

namespace recount::cli {

// The text with whatever a terminal would act on, and whatever is not UTF-8, as escapes.
[[nodiscard]] std::string escape_for_terminal(std::string_view text);

// On one line, and if it is longer than `width`, its start and its end, where errors put the cause.
[[nodiscard]] std::string abbreviate(std::string_view message, std::size_t width = 360);

// RFC 3339, to the second.
[[nodiscard]] std::string format_second(Time time);

// "1 record", "12,345 records".
[[nodiscard]] std::string format_count(std::uint64_t count, std::string_view noun);
[[nodiscard]] std::string grouped(std::uint64_t number);

// "1.5 MB"
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

// "(none)" for nothing.
[[nodiscard]] std::string to_text(const core::Value& value);

// One word for a shell.
[[nodiscard]] std::string shell_quote(std::string_view text);

void warn(const Console& console, std::string_view warning);

}  // namespace recount::cli
