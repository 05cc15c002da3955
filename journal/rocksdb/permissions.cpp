#include "journal/rocksdb/permissions.hpp"

#include <system_error>

namespace recount::journal {

void make_private(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, ignored);
}

std::filesystem::perms new_file_permissions(const std::filesystem::path& folder) {
  using std::filesystem::perms;
  constexpr perms owner = perms::owner_read | perms::owner_write;
  constexpr perms shared =
      perms::group_read | perms::group_write | perms::others_read | perms::others_write;
  std::error_code error;
  const perms format = std::filesystem::status(folder / "FORMAT", error).permissions();
  return error ? owner : owner | (format & shared);
}

void set_new_file_permissions(const std::filesystem::path& file,
                              const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::permissions(file, new_file_permissions(folder), ignored);
}

}  // namespace recount::journal
