#include "engine/capture/syntax/saved_form.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace recount::capture {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

[[noreturn]] void refuse(LineNumber line, std::string_view cause) {
  throw UnreadableFile(fmt::format("line {}: {}", line, cause));
}

void for_each_line(std::string_view text, LineNumber line, auto visit) {
  for (; !text.empty(); ++line) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1);
    visit(text.substr(0, end + 1), line);
    text.remove_prefix(end + 1);
  }
}

void refuse_escapes(std::string_view text, LineNumber line) {
  if (contains(text, "\x1B[") || contains(text, "\x1B]") || contains(text, "\x1B(")) {
    refuse(line,
           "it has terminal colours or other escape sequences; redirect the command's output to a "
           "file with colour turned off, or remove them with ansi2txt");
  }
}

// A no-break space inside a value is harmless, so this looks only at the indentation and after the
// key.
void refuse_no_break_spaces(std::string_view text, LineNumber line) {
  const auto is_at = [&](std::size_t at) {
    return at < text.size() && text.substr(at).starts_with(no_break_space);
  };
  if (is_at(text.find_first_not_of(" \t-")) || is_at(text.find(':') + 1)) {
    refuse(line,
           "it has no-break spaces (U+00A0), as text that is copied from a web page does; replace "
           "them with ordinary spaces");
  }
}

// Whether the text is a line of kubectl's own log, which quotes whole responses under -v=8.
bool is_kubectl_log_line(std::string_view text) {
  return text.find_first_of("IWEF") == 0 && text.find_first_not_of("0123456789", 1) == 5;
}

// Looks for other text in front of an object's apiVersion, or in front of a whole record on one
// line. The first quote must belong to that key or record, which rules out the tail of a record
// whose start was cut off.
void refuse_prefix(std::string_view text, LineNumber line) {
  const std::size_t start = std::min(text.find("apiVersion: "), text.find('"'));
  if (start == std::string_view::npos || is_kubectl_log_line(text)) return;
  const std::string_view before = text.substr(0, start);
  const std::string_view rest = text.substr(start);
  // A Status with "Failure" is how an error message quotes the API server.
  const bool is_whole_record =
      before.ends_with('{') &&
      (contains(rest, "\"auditID\"") || contains(rest, "\"protoPayload\"") ||
       (contains(rest, "\"metadata\"") && !contains(rest, "\"Failure\"")));
  constexpr std::size_t max_key_line_size = 128;
  const bool is_key = rest.size() < max_key_line_size && !before.ends_with('{') &&
                      (rest.starts_with('a') || rest.starts_with("\"apiVersion\":"));
  if ((is_whole_record || is_key) &&
      before.find_first_not_of(" \t-,:[{") != std::string_view::npos) {
    refuse(
        line,
        "it has a prefix in front of each line, such as a time or the name of a Node; remove the "
        "prefix, for example with cut -d' ' -f2-");
  }
}

}  // namespace

void refuse_unmarked_utf16(std::string_view text, LineNumber line) {
  constexpr std::size_t checked_size = 8;
  const std::size_t first = text.find_first_not_of("\xFF\xFE");
  if (first == std::string_view::npos) return;
  text.remove_prefix(text[first] == '\0' ? first + 1 : first);
  if (text.size() < checked_size) return;
  for (std::size_t at = 0; at < checked_size; at += 2) {
    const bool is_ascii =
        (text[at] >= ' ' && text[at] <= '~') || contains("\t\r\n", text.substr(at, 1));
    if (!is_ascii || text[at + 1] != '\0') return;
  }
  refuse(
      line,
      "it is UTF-16, but the file does not start with a byte order mark; convert it to UTF-8, for "
      "example with iconv -f UTF-16LE -t UTF-8");
}

void refuse_cr_line_ends(std::string_view text, LineNumber line) {
  const std::size_t end = text.find('\r');
  if (end == std::string_view::npos) return;
  // A progress meter also writes CRs, but no objects.
  const std::string_view rest = text.substr(end);
  if (!contains(rest, "kind") && !contains(rest, "apiVersion") && !contains(rest, "metadata"))
    return;
  refuse_escapes(text, line);
  refuse(line, "its lines end in CR alone; save it with LF or CRLF line ends");
}

void refuse_formatted_record(std::string_view text, LineNumber line) {
  for_each_line(text, line, [](std::string_view one, LineNumber number) {
    refuse_escapes(one, number);
    refuse_no_break_spaces(one, number);
  });
}

void refuse_disguised_line(std::string_view text, LineNumber line) {
  refuse_unmarked_utf16(text, line);
  const bool may_hold_data =
      contains(text, "{") || contains(text, ": ") || contains(text, "apiVersion");
  if (may_hold_data) refuse_escapes(text, line);
  refuse_no_break_spaces(text, line);
  refuse_cr_line_ends(text, line);
  refuse_prefix(text, line);
}

void refuse_disguised_file(std::string_view head) {
  // Only the first apiVersion is sure to be a key of an object, and not a part of a value.
  const std::size_t first_key = head.find("apiVersion");
  for_each_line(head.substr(0, head.find('\n', first_key)), 1, refuse_disguised_line);
}

}  // namespace recount::capture
