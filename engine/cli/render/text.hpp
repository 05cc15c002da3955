#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <recount/cli.hpp>
#include "engine/core/model/transition.hpp"

namespace recount::cli {

// The text with whatever a terminal would act on, and whatever is not UTF-8, as escapes.
[[nodiscard]] std::string printable(std::string_view text);

// On one line, and if it is longer than `width`, its start and its end, where errors put the cause.
[[nodiscard]] std::string abridged(std::string_view message, std::size_t width = 360);

// RFC 3339, to the second.
[[nodiscard]] std::string second_of(Time time);

// "1 record", "12,345 records".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);
[[nodiscard]] std::string grouped(std::uint64_t number);

// "1.5 MB"
[[nodiscard]] std::string in_units(std::uint64_t bytes);

// "(none)" for nothing.
[[nodiscard]] std::string to_text(const core::Value& value);

// One word for a shell.
[[nodiscard]] std::string shell_quote(std::string_view text);

void warn(const Console& console, std::string_view warning);

}  // namespace recount::cli
