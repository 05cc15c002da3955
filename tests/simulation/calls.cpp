// Replaces the C library's functions that change files, for the whole program, and routes them
// through the simulated Disk. The product therefore needs no test hooks, and RocksDB runs its real
// file system code.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <thread>

#include "tests/simulation/disk.hpp"

using recount::test::Disk;

namespace {

template <class... Argument>
Disk::Call raw_syscall(long number, Argument... arguments) {
  return [=] { return ::syscall(number, arguments...); };
}

template <class Method, class... Argument>
int through_disk(Method method, const Disk::Call& call, const Argument&... arguments) {
  Disk* disk = Disk::current();
  return static_cast<int>(disk != nullptr ? (disk->*method)(arguments..., call) : call());
}

ssize_t write_through_disk(long number, int file, const void* bytes, size_t size, off_t offset) {
  const Disk::Call call = raw_syscall(number, file, bytes, size, offset);
  Disk* disk = Disk::current();
  return disk != nullptr
             ? disk->write(file, call, raw_syscall(number, file, bytes, size / 2, offset))
             : call();
}

std::filesystem::path in_folder(int folder, const char* name) {
  if (folder == AT_FDCWD) return name;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(folder)) / name;
}

}  // namespace

// Assembler labels give these functions the library's symbol names, without clashing with the
// declarations in the system headers.
extern "C" {
int faulty_open(const char* path, int flags, ...) __asm__("open");
int faulty_open64(const char* path, int flags, ...) __asm__("open64")
    __attribute__((alias("open")));
int faulty_mkdir(const char* path, mode_t mode) __asm__("mkdir");
int faulty_rename(const char* from, const char* to) __asm__("rename");
int faulty_unlinkat(int folder, const char* name, int flags) __asm__("unlinkat");
int faulty_unlink(const char* path) __asm__("unlink");
int faulty_remove(const char* path) __asm__("remove");
ssize_t faulty_write(int file, const void* bytes, size_t size) __asm__("write");
ssize_t faulty_pwrite(int file, const void* bytes, size_t size, off_t offset) __asm__("pwrite");
ssize_t faulty_pwrite64(int file, const void* bytes, size_t size, off_t offset) __asm__("pwrite64")
    __attribute__((alias("pwrite")));
int faulty_ftruncate(int file, off_t size) __asm__("ftruncate");
int skipped_sync_file_range(int file, off_t offset, off_t size,
                            unsigned flags) __asm__("sync_file_range");
int faulty_fsync(int file) __asm__("fsync");
int faulty_fdatasync(int file) __asm__("fdatasync") __attribute__((alias("fsync")));
int faulty_fallocate(int file, int mode, off_t offset, off_t size) __asm__("fallocate");
int shortened_usleep(useconds_t microseconds) __asm__("usleep");
}

int faulty_open(const char* path, int flags, ...) {
  if ((flags & O_CREAT) == 0)
    return through_disk(&Disk::open, raw_syscall(SYS_openat, AT_FDCWD, path, flags), path);
  va_list rest;
  va_start(rest, flags);
  const Disk::Call call = raw_syscall(SYS_openat, AT_FDCWD, path, flags, va_arg(rest, mode_t));
  va_end(rest);
  return through_disk(&Disk::create, call, path);
}

int faulty_mkdir(const char* path, mode_t mode) {
  return through_disk(&Disk::create, raw_syscall(SYS_mkdirat, AT_FDCWD, path, mode), path);
}

int faulty_rename(const char* from, const char* to) {
  return through_disk(&Disk::rename, raw_syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0),
                      from, to);
}

int faulty_unlinkat(int folder, const char* name, int flags) {
  return through_disk(&Disk::unlink, raw_syscall(SYS_unlinkat, folder, name, flags),
                      in_folder(folder, name));
}

int faulty_unlink(const char* path) { return faulty_unlinkat(AT_FDCWD, path, 0); }

int faulty_remove(const char* path) {
  return faulty_unlinkat(AT_FDCWD, path, std::filesystem::is_directory(path) ? AT_REMOVEDIR : 0);
}

ssize_t faulty_write(int file, const void* bytes, size_t size) {
  return write_through_disk(SYS_write, file, bytes, size, 0);
}

ssize_t faulty_pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return write_through_disk(SYS_pwrite64, file, bytes, size, offset);
}

int faulty_ftruncate(int file, off_t size) {
  return through_disk(&Disk::truncate, raw_syscall(SYS_ftruncate, file, size), file);
}

// Starting a writeback makes nothing durable, so it is skipped.
int skipped_sync_file_range(int /*file*/, off_t /*offset*/, off_t /*size*/, unsigned /*flags*/) {
  return 0;
}

int faulty_fsync(int file) { return through_disk(&Disk::sync, raw_syscall(SYS_fsync, file), file); }

// Preallocation is only a hint, and it is slow, so it is skipped.
int faulty_fallocate(int /*file*/, int /*mode*/, off_t /*offset*/, off_t /*size*/) { return 0; }

// RocksDB sleeps for a second after each failed flush, so sleeps are made 100 times shorter.
int shortened_usleep(useconds_t microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds / 100));
  return 0;
}
