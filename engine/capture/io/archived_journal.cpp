#include "engine/capture/io/archived_journal.hpp"

#include <filesystem>
#include <fstream>

#include "engine/capture/io/archive.hpp"
#include "journal/base/temp_folder.hpp"

namespace recount::capture {

namespace fs = std::filesystem;

std::unique_ptr<journal::Journal> open_archived_journal(const std::string& archive,
                                                        const std::string& folder) try {
  const journal::TempFolder copy;
  fs::create_directory(copy.path() / "rocksdb");
  Input input(archive, [](std::uint64_t /*bytes*/) {});
  Archive members(input);
  std::uint64_t remaining = std::max<std::uint64_t>(
      Input::unpack_allowance, fs::file_size(archive) * Input::max_unpack_ratio);
  while (const std::optional<Archive::Member> member = members.next()) {
    if (!member->path.starts_with(folder)) continue;
    // A journal has files only in its own folder and in "rocksdb". Skipping all other paths also
    // ensures that nothing is written outside the temporary folder.
    const fs::path relative_path = member->path.substr(folder.size());
    if (relative_path.has_parent_path() && relative_path.parent_path() != "rocksdb") continue;
    std::ofstream file(copy.path() / relative_path, std::ios::binary);
    for (std::string_view block; !(block = members.read()).empty(); remaining -= block.size()) {
      if (block.size() > remaining)
        throw UsageError(archive + ": it unpacks to more than the limit");
      file << block;
    }
    if (!file.flush()) throw IoError(archive + ": " + member->path + " cannot be unpacked");
  }
  if (!members.read_error().empty() || input.is_past_limit())
    throw IoError(archive + ": the archive cannot be read to its end: " + members.read_error());
  // The temporary folder is deleted on return. That is safe, because a journal reader keeps all its
  // files open, in case a writer deletes them.
  return journal::Journal::open(copy.path(), journal::Access::read);
} catch (const UnreadableFile& error) {
  throw UsageError(archive + ": " + error.what());
}

}  // namespace recount::capture
