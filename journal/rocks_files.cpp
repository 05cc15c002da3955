#include "journal/rocks_files.hpp"

#include <fcntl.h>

#include <mutex>
#include <utility>

#include <rocksdb/file_system.h>

#include <recount/error.hpp>

#include "journal/file.hpp"

namespace recount::journal {
namespace {

using rocksdb::IOOptions;
using rocksdb::IOStatus;
using Debug = rocksdb::IODebugContext;

class FirstFailure {
 public:
  void note(const IOStatus& status) {
    if (status.ok()) return;
    const std::scoped_lock lock(mutex_);
    if (status_.ok()) status_ = status;
  }
  [[nodiscard]] IOStatus status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  IOStatus status_;
};

// A compaction that has left nothing still writes a table, and if that fails RocksDB 7.8 fails an
// assertion, which Debian's build has on. So a table's failure is held back until the next step:
// reading the table, or listing it in a manifest. From then on nothing is written.
class GuardedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  GuardedFile(std::unique_ptr<rocksdb::FSWritableFile> file, bool is_table, FirstFailure& failure)
      : FSWritableFileOwnerWrapper(std::move(file)), is_table_(is_table), failure_(&failure) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, Debug* debug) override {
    const IOStatus earlier = failure_->status();
    return reported(earlier.ok() ? target()->Append(data, options, debug) : earlier);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*unused*/, Debug* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Sync(const IOOptions& options, Debug* debug) override {
    return reported(target()->Sync(options, debug));
  }
  IOStatus Close(const IOOptions& options, Debug* debug) override {
    return reported(target()->Close(options, debug));
  }

 private:
  IOStatus reported(const IOStatus& status) {
    failure_->note(status);
    return is_table_ ? IOStatus::OK() : status;
  }

  bool is_table_;
  FirstFailure* failure_;
};

class GuardedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  GuardedFileSystem() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  [[nodiscard]] const char* Name() const override { return "recount"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug* debug) override {
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok())
      *file = std::make_unique<GuardedFile>(std::move(*file), path.ends_with(".sst"), failure_);
    return status;
  }

  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               Debug* debug) override {
    const IOStatus earlier = failure_.status();
    return earlier.ok() ? target()->NewRandomAccessFile(path, options, file, debug) : earlier;
  }

  // RocksDB renames CURRENT to name a new manifest before that one's own name is durable.
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      Debug* debug) override {
    try {
      File(std::filesystem::path(to).parent_path(), O_RDONLY | O_DIRECTORY).sync();
    } catch (const IoError& error) {
      return IOStatus::IOError(error.what());
    }
    return target()->RenameFile(from, to, options, debug);
  }

 private:
  FirstFailure failure_;
};

}  // namespace

std::unique_ptr<rocksdb::Env> guarded_environment() {
  return rocksdb::NewCompositeEnv(std::make_shared<GuardedFileSystem>());
}

}  // namespace recount::journal
