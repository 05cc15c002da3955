#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace recount::journal {

// An open file descriptor. Every failure is an IoError that names the path.
class File {
 public:
  // `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  // A file in the temporary folder that has no name, so that no crash can leave it behind.
  [[nodiscard]] static File anonymous();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  // Returns fewer bytes only at the end of the file.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void sync() const;

  // An exclusive lock, held until this object is destroyed. Returns false if another has it.
  [[nodiscard]] bool try_lock() const;
  // Asks without taking the lock, so that a reader never gets in a writer's way.
  [[nodiscard]] bool is_locked() const;

 private:
  File(int descriptor, std::filesystem::path path);
  [[noreturn]] void fail(std::string_view operation) const;

  std::filesystem::path path_;
  int descriptor_;
};

// Renames, and makes the new name durable.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace recount::journal
