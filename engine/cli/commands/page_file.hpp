#pragma once

// Writes the page of `recount report` to the path that --out gives.

#include <string>
#include <string_view>

namespace recount::cli {

// Whether the path is "-", or names the file or pipe that is standard output, as /dev/stdout does.
[[nodiscard]] bool is_standard_output(const std::string& path);

// Throws UsageError unless the path names nothing, an empty file, an earlier report, a pipe or a
// character device. Symbolic links are followed.
void check_may_write_page(const std::string& path);

// Checks the path as `check_may_write_page` does, and writes the page. A file is replaced
// atomically, by one that only its owner can read. Throws IoError.
void write_page(const std::string& path, std::string_view page);

}  // namespace recount::cli
