#pragma once

// Sets the permissions of a journal's files, which do not depend on the umask.
//
// A failure to set them is ignored. Some file systems have no permissions, and a process may be
// able to write to a folder, such as a mounted volume, that it does not own.

#include <filesystem>

namespace recount::journal {

// Takes away all access to a folder, except for its owner's.
void make_private(const std::filesystem::path& folder);

// The permissions for a new file of the journal in `folder`. They are those of its FORMAT file, so
// a journal that has been shared stays shared. Without that file, only the owner has access.
[[nodiscard]] std::filesystem::perms new_file_permissions(const std::filesystem::path& folder);
// Gives those permissions to a file that has just been created.
void set_new_file_permissions(const std::filesystem::path& file,
                              const std::filesystem::path& folder);

}  // namespace recount::journal
