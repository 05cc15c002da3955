#pragma once

// Passes blocks of bytes into and out of libarchive, so that one reader can feed another. This is
// how nested archives are read without unpacking them to disk.

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct archive;

namespace recount::capture {

using ArchiveReader = std::unique_ptr<archive, int (*)(archive*)>;

// Returns the next block of bytes, which is valid until the next call. Returns an empty block at
// the end, and also sets `read_error` if the data ended too early.
using BlockSource = std::function<std::string_view(std::string& read_error)>;

// Makes `reader` read from `blocks`, and returns whether that succeeded. `blocks` must outlive the
// reader. It must also keep its own errors, because they are not passed on to libarchive.
[[nodiscard]] bool open_reader(archive* reader, BlockSource& blocks);
// Returns the next block of the reader's current file. Returns an empty block at the end of the
// file, and also sets `read_error` on failure.
[[nodiscard]] std::string_view next_block(archive* reader, std::string& read_error);
[[nodiscard]] std::string error_of(archive* reader);

}  // namespace recount::capture
