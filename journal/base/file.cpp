#include "journal/base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

namespace recount::journal {
namespace {

[[noreturn]] void fail_with_errno(const std::filesystem::path& path, std::string_view operation) {
  const std::string cause = std::generic_category().message(errno);
  throw IoError(fmt::format("{}: cannot {}: {}", path.string(), operation, cause));
}

// Describes a write lock on the whole file. An open file description (OFD) lock belongs to the open
// file and not to the process, so it also excludes a second writer in the same process.
struct flock whole_file() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

}  // namespace

File::File(int descriptor, std::filesystem::path path)
    : path_(std::move(path)), descriptor_(descriptor) {}

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail("open");
}

File File::anonymous() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) throw IoError("no folder for temporary files; set TMPDIR: " + error.message());
  std::string name = folder / "recount-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail_with_errno(folder, "make a temporary file");
  ::unlink(name.c_str());
  return {descriptor, name};
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail(std::string_view operation) const { fail_with_errno(path_, operation); }

std::string File::read(std::uint64_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count =
        ::pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail("write");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void File::truncate(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("truncate");
}

void File::start_writeback() const { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail("sync");
}

void File::sync_data() const {
  if (::fdatasync(descriptor_) != 0) fail("sync");
}

bool File::try_lock() const {
  struct flock lock = whole_file();
  if (::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) fail("lock");
  return false;
}

bool File::is_locked() const {
  struct flock lock = whole_file();
  if (::fcntl(descriptor_, F_OFD_GETLK, &lock) != 0) fail("test the lock");
  return lock.l_type != F_UNLCK;
}

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) fail_with_errno(to, "replace");
  File(to.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

void replace_durably(const std::filesystem::path& path, std::string_view bytes,
                     std::filesystem::perms permissions) {
  const std::filesystem::path next = std::filesystem::path(path).replace_extension(".next");
  const File file(next, O_WRONLY | O_CREAT | O_TRUNC);
  std::error_code unsupported;  // some file systems have no permissions
  std::filesystem::permissions(next, permissions, unsupported);
  file.write(0, bytes);
  file.sync();
  rename_durably(next, path);
}

}  // namespace recount::journal
