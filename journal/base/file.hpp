#pragma once

// A small wrapper around the POSIX file calls that the journal needs.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace recount::journal {

// Owns an open file descriptor. Every failure is thrown as an IoError that names the path.
class File {
 public:
  // `flags` are passed to open(2). A file that this creates is readable only by its owner.
  File(std::filesystem::path path, int flags);
  // Creates a file in the temporary folder and unlinks it at once, so that a crash does not leave
  // the file behind.
  [[nodiscard]] static File anonymous();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  // Returns fewer than `size` bytes only at the end of the file.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void truncate(std::uint64_t size) const;
  // Starts writing the changed pages to the disk, and does not wait. The next sync reports a
  // failure.
  void start_writeback() const;
  void sync() const;
  // Like `sync`, but leaves out the metadata that reading does not need, such as the file's times.
  void sync_data() const;

  // Takes an exclusive lock, which is held until this object is destroyed. Returns false if another
  // descriptor holds the lock.
  [[nodiscard]] bool try_lock() const;
  // Whether another descriptor holds the lock. It does not take the lock, so a reader that asks
  // never blocks a writer.
  [[nodiscard]] bool is_locked() const;

 private:
  File(int descriptor, std::filesystem::path path);
  [[noreturn]] void fail(std::string_view operation) const;

  std::filesystem::path path_;
  int descriptor_;
};

// Renames a file, and syncs the parent folder so that the new name is durable.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);
// Creates or replaces a file, by way of a file with the extension ".next". After a crash at any
// point, the file is either as it was or has exactly `bytes`.
void replace_durably(const std::filesystem::path& path, std::string_view bytes,
                     std::filesystem::perms permissions);

}  // namespace recount::journal
