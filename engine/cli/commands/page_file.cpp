#include "engine/cli/commands/page_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/base/file.hpp"
#include "journal/base/temp_folder.hpp"

namespace recount::cli {
namespace {

namespace fs = std::filesystem;

// Every release starts its page in this way.
bool is_empty_or_a_page(const std::string& path) {
  constexpr std::size_t head_size = 1024;
  const std::string head = journal::File(path, O_RDONLY).read(0, head_size);
  return head.empty() || (head.starts_with("<!doctype html>") &&
                          head.find("content=\"default-src 'none';") != std::string::npos &&
                          head.find("<title>recount</title>") != std::string::npos);
}

bool is_stream(const std::string& path) {
  const fs::file_status status = fs::status(path);
  return fs::is_fifo(status) || fs::is_character_file(status);
}

// Unlike `canonical`, this also follows a link to a file that does not exist yet. The caller has
// already found that the links do not form a loop.
fs::path follow_links(const std::string& path) {
  fs::path target = fs::absolute(path);
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  return target;
}

void replace_with_page(const fs::path& target, std::string_view page) {
  const journal::TempFolder folder(fs::canonical(target.parent_path()));
  const fs::path draft = folder.path() / "page";
  const journal::File file(draft, O_WRONLY | O_CREAT | O_EXCL);
  file.write(0, page);
  file.sync();
  fs::rename(draft, target);
}

[[noreturn]] void throw_unwritable(const std::string& path, std::string_view cause) {
  throw IoError(fmt::format("{}: it cannot be written: {}", path, cause));
}

}  // namespace

bool is_standard_output(const std::string& path) {
  struct stat named{};
  struct stat output{};
  return path == "-" || (::stat(path.c_str(), &named) == 0 &&
                         ::fstat(STDOUT_FILENO, &output) == 0 && named.st_dev == output.st_dev &&
                         named.st_ino == output.st_ino && !S_ISCHR(named.st_mode));
}

void check_may_write_page(const std::string& path) try {
  if (!fs::exists(path) || is_stream(path)) return;
  if (fs::is_regular_file(path) && is_empty_or_a_page(path)) return;
  throw UsageError(path +
                   ": it exists and is not an earlier report, so the page will not replace it; "
                   "choose another file for --out");
} catch (const fs::filesystem_error& error) {
  throw_unwritable(path, error.code().message());
}

void write_page(const std::string& path, std::string_view page) {
  check_may_write_page(path);
  try {
    if (!is_stream(path)) return replace_with_page(follow_links(path), page);
    if (!(std::ofstream(path, std::ios::binary) << page << std::flush))
      throw IoError(std::generic_category().message(errno));
  } catch (const fs::filesystem_error& error) {
    throw_unwritable(path, error.code().message());
  } catch (const IoError& error) {
    throw_unwritable(path, error.what());
  }
}

}  // namespace recount::cli
