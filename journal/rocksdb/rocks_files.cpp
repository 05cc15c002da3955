#include "journal/rocksdb/rocks_files.hpp"

#include <fcntl.h>

#include <mutex>
#include <utility>

#include <rocksdb/file_system.h>

#include <recount/error.hpp>

#include "journal/base/file.hpp"
#include "journal/rocksdb/log_file.hpp"
#include "journal/rocksdb/permissions.hpp"

namespace recount::journal {
namespace {

using rocksdb::IOOptions;
using rocksdb::IOStatus;
using Debug = rocksdb::IODebugContext;

// Remembers the first error that any of RocksDB's threads has met.
class FirstFailure {
 public:
  void record(const IOStatus& status) {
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

// A writable file that records its errors in a FirstFailure, and stops appending once any file has
// failed. With `hides_errors`, it reports success to RocksDB even after an error.
class GuardedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  GuardedFile(std::unique_ptr<rocksdb::FSWritableFile> file, bool hides_errors,
              FirstFailure& failure)
      : FSWritableFileOwnerWrapper(std::move(file)),
        hides_errors_(hides_errors),
        failure_(&failure) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, Debug* debug) override {
    const IOStatus earlier = failure_->status();
    return record_and_filter(earlier.ok() ? target()->Append(data, options, debug) : earlier);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*unused*/, Debug* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Sync(const IOOptions& options, Debug* debug) override {
    return record_and_filter(target()->Sync(options, debug));
  }
  IOStatus Close(const IOOptions& options, Debug* debug) override {
    return record_and_filter(target()->Close(options, debug));
  }

 private:
  IOStatus record_and_filter(const IOStatus& status) {
    failure_->record(status);
    return hides_errors_ ? IOStatus::OK() : status;
  }

  bool hides_errors_;
  FirstFailure* failure_;
};

IOStatus status_of(auto work) try {
  work();
  return IOStatus::OK();
} catch (const std::exception& error) {
  return IOStatus::IOError(error.what());
}

IOStatus sync(const std::filesystem::path& path) {
  return status_of([&] { File(path, O_RDONLY).sync(); });
}

// Presents a LogFile to RocksDB.
class WritableLog final : public rocksdb::FSWritableFile {
 public:
  explicit WritableLog(std::shared_ptr<LogFile> log) : log_(std::move(log)) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& /*options*/,
                  Debug* /*debug*/) override {
    return status_of([&] { log_->append(data.ToStringView()); });
  }
  IOStatus Sync(const IOOptions& /*options*/, Debug* /*debug*/) override {
    return status_of([&] { log_->sync(); });
  }
  IOStatus Flush(const IOOptions& /*options*/, Debug* /*debug*/) override { return {}; }
  IOStatus Close(const IOOptions& /*options*/, Debug* /*debug*/) override { return {}; }
  [[nodiscard]] bool IsSyncThreadSafe() const override { return true; }
  std::uint64_t GetFileSize(const IOOptions& /*options*/, Debug* /*debug*/) override {
    return log_->size();
  }

 private:
  std::shared_ptr<LogFile> log_;
};

void set_database_file_permissions(const std::filesystem::path& file) {
  set_new_file_permissions(file, file.parent_path().parent_path());
}

}  // namespace

class RocksFiles::Guard final : public rocksdb::FileSystemWrapper {
 public:
  Guard() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  [[nodiscard]] const char* Name() const override { return "recount"; }
  [[nodiscard]] IOStatus first_failure() const { return failure_.status(); }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug* debug) override {
    const bool is_log = path.ends_with(".log");
    IOStatus status =
        is_log ? start_log(path, *file) : target()->NewWritableFile(path, options, file, debug);
    failure_.record(status);
    if (!status.ok()) return status;
    set_database_file_permissions(path);
    *file =
        std::make_unique<GuardedFile>(std::move(*file), is_log || path.ends_with(".sst"), failure_);
    return status;
  }

  IOStatus LockFile(const std::string& path, const IOOptions& options, rocksdb::FileLock** lock,
                    Debug* debug) override {
    std::error_code ignored;
    const bool is_new = !std::filesystem::exists(path, ignored);
    IOStatus status = target()->LockFile(path, options, lock, debug);
    if (is_new) set_database_file_permissions(path);
    return status;
  }

  // After a hidden write error, return that error. Otherwise RocksDB would read an SST file that
  // was never fully written, and report it as corrupt.
  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               Debug* debug) override {
    const IOStatus earlier = failure_.status();
    return earlier.ok() ? target()->NewRandomAccessFile(path, options, file, debug) : earlier;
  }

  // RocksDB points CURRENT at a new manifest before the manifest's directory entry is durable, so a
  // power loss could leave CURRENT naming a missing file. The sync before the rename prevents that.
  // The sync after it means that CURRENT is durable unless a failure has been recorded.
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      Debug* debug) override {
    const std::filesystem::path folder = std::filesystem::path(to).parent_path();
    IOStatus status = sync(folder);
    if (status.ok()) status = target()->RenameFile(from, to, options, debug);
    if (status.ok()) status = sync(folder);
    failure_.record(status);
    return status;
  }

  // Never delete a manifest that CURRENT names, or could name again after a power loss.
  //
  // To replace the manifest, RocksDB 7.8 reserves a file number, opens the SST files that the
  // change adds, and then writes the new manifest. If an SST file fails to open, it still takes the
  // number for its current manifest (see the end of VersionSet::ProcessManifestWrites). The cleanup
  // after the failed job then deletes every manifest with a lower number, including the one in use.
  IOStatus DeleteFile(const std::string& path, const IOOptions& options, Debug* debug) override {
    const std::filesystem::path file(path);
    if (file.filename().native().starts_with("MANIFEST")) {
      std::string current;
      IOStatus status =
          rocksdb::ReadFileToString(target(), file.parent_path() / "CURRENT", &current);
      if (status.ok()) status = failure_.status();
      if (!status.ok()) return status;
      if (current == file.filename().native() + '\n')
        return IOStatus::IOError(path, "it is in use");
    }
    return target()->DeleteFile(path, options, debug);
  }

 private:
  // Finishes a write-ahead log before it starts the next. If a power loss cut off the end of one
  // log but kept the next log, recovery would not notice the gap.
  IOStatus start_log(const std::string& path, std::unique_ptr<rocksdb::FSWritableFile>& file) {
    if (current_log_) failure_.record(status_of([&] { current_log_->finish(); }));
    return status_of([&] {
      current_log_ = std::make_shared<LogFile>(path);
      file = std::make_unique<WritableLog>(current_log_);
    });
  }

  FirstFailure failure_;
  // It needs no lock, because RocksDB starts one log at a time, and appends to none meanwhile.
  std::shared_ptr<LogFile> current_log_;
};

RocksFiles::RocksFiles()
    : guard_(std::make_shared<Guard>()), environment_(rocksdb::NewCompositeEnv(guard_)) {}

rocksdb::Status RocksFiles::first_failure() const { return guard_->first_failure(); }

}  // namespace recount::journal
