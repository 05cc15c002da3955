#pragma once

// Passes bytes into and out of libarchive, so that one reader can feed another.

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct archive;

namespace recount::capture {

using ArchiveReader = std::unique_ptr<archive, int (*)(archive*)>;

// Gives the next bytes, which are valid until it is called again. At the end it gives none, and
// sets `read_error` if that is too soon.
using BlockSource = std::function<std::string_view(std::string& read_error)>;

// `blocks` must outlive the reader, and keep its own faults.
[[nodiscard]] bool open_reader(archive* reader, BlockSource& blocks);
[[nodiscard]] std::string_view next_block(archive* reader, std::string& read_error);
[[nodiscard]] std::string error_of(archive* reader);

}  // namespace recount::capture
