#pragma once

// The splitter of each syntax, and the tests by which `split_documents` and those splitters tell
// where one syntax ends and another starts.

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/capture/syntax/splitter.hpp"

namespace recount::capture {

// NUL counts as whitespace, because a log that was truncated while its writer had it open contains
// a run of NULs.
inline constexpr std::string_view json_whitespace{" \t\r\n\0", 5};

// Flow YAML is written in braces, as `kubectl -o kyaml` does. Block YAML stands for all other text.
enum class Syntax : std::uint8_t { json, flow_yaml, block_yaml };

// The syntax of a document that would start in the current line. Consumes nothing.
[[nodiscard]] Syntax syntax_at(Input& input);
// Whether the text starts with `word`, followed by whitespace or by nothing.
[[nodiscard]] bool starts_with_word(std::string_view text, std::string_view word);
// The YAML key that the line starts with. Returns nothing for kubectl's own "Warning:" and "error:"
// messages, which look like keys.
[[nodiscard]] std::optional<std::string_view> key_of(std::string_view line);
// Whether the text starts with something that only block YAML has in its first column.
[[nodiscard]] bool starts_yaml(std::string_view text);
// Consumes a UTF-8 byte order mark, which a file has in the middle if it was joined from several.
// Returns whether there was one.
bool skip_byte_order_mark(Input& input);

// Each of these reads at least one line or value, and stops where another syntax starts.
void split_json(Input& input, DocumentSink& sink);
void split_flow_yaml(Input& input, DocumentSink& sink);
void split_block_yaml(Input& input, DocumentSink& sink);

}  // namespace recount::capture
