#pragma once

// Names the ways of saving a capture that recount does not read: with terminal escapes, with a
// prefix on each line, with no-break spaces, in UTF-16 without a byte order mark, or as YAML with
// CR line ends. Reading only the undamaged records of such a file would give a wrong answer, so
// each function throws UnreadableFile if its text shows one of these forms.

#include <string_view>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

// `text` is the start of a line or of a record.
void refuse_unmarked_utf16(std::string_view text, LineNumber line);
// `text` is one line of YAML, without its line end.
void refuse_cr_line_ends(std::string_view text, LineNumber line);
// `text` is a record that does not parse.
void refuse_formatted_record(std::string_view text, LineNumber line);
// `text` is a line outside any record. A shell prompt or a message from kubectl is not refused.
void refuse_disguised_line(std::string_view text, LineNumber line);
// `head` is the start of a file in which no record was recognised.
void refuse_disguised_file(std::string_view head);

}  // namespace recount::capture
