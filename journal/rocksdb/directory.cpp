#include "journal/rocksdb/directory.hpp"

#include <fcntl.h>

#include <charconv>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/rocksdb/rocks_store.hpp"

namespace recount::journal {
namespace {

namespace fs = std::filesystem;

constexpr const char* format_name = "FORMAT";
constexpr const char* unfinished_name = "FORMAT.unfinished";
constexpr const char* draft_name = "FORMAT.draft";
constexpr const char* lock_name = "WRITER";
constexpr const char* database_name = "rocksdb";
constexpr std::string_view format_prefix = "recount journal ";

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::string format_text(const fs::path& folder) {
  constexpr std::size_t ample = 64;
  return File(folder / format_name, O_RDONLY).read(0, ample);
}

void check(const std::error_code& error, const fs::path& path) {
  if (error) throw IoError(fmt::format("{}: {}", path.string(), error.message()));
}

// 0 if it is garbled. Throws VersionError for a newer one.
std::uint64_t format_of(const fs::path& folder) {
  const std::string text = is_file(folder / format_name) ? format_text(folder) : "";
  std::uint64_t version = 0;
  if (text.starts_with(format_prefix)) {
    std::from_chars(&text[format_prefix.size()], &text[text.size()], version);
  }
  if (version > format_version) {
    throw VersionError(fmt::format(
        "{}: the journal has format {}, and this build reads up to format {}; use a newer recount",
        folder.string(), version, format_version));
  }
  return version;
}

}  // namespace

bool Directory::has_format(const fs::path& path) {
  if (is_file(path / format_name))
    return format_text(path).starts_with(format_prefix) || is_file(path / lock_name);
  // So that one which has lost the file is called damaged.
  return is_file(path / lock_name) && is_file(path / "HEAD.synced") &&
         !is_file(path / unfinished_name) && !is_file(path / draft_name);
}

bool Directory::has_writer(const fs::path& path) {
  return is_file(path / lock_name) && File(path / lock_name, O_RDONLY).is_locked();
}

fs::path Directory::database_to_salvage(const fs::path& path) {
  std::error_code absent;
  if (!fs::exists(path, absent))
    throw NotAJournal(path.string() + ": not a journal: there is no such folder");
  if (!fs::is_directory(path / database_name, absent))
    throw NotAJournal(
        fmt::format("{}: nothing can be saved: it has no folder {}", path.string(), database_name));
  if (has_writer(path)) throw JournalInUse(path.string() + ": the journal is in use by a writer");
  format_of(path);
  return path / database_name;
}

Directory::Directory(fs::path path, Access access)
    : path_(std::move(path)), access_(access), exists_(has_format(path_)) {
  if (!exists_) {
    check_vacant();
    database_ = make_temp_store();
    return;
  }
  if (access_ == Access::draft)
    throw UsageError(path_.string() + ": it is a journal already; name a new or empty folder");
  if (format_of(path_) == 0)
    throw DamageError(
        fmt::format("{}: damaged: {} is missing or garbled", path_.string(), format_name));
  if (access_ == Access::write) {
    lock();
  } else {
    beside_writer_ = has_writer(path_);
  }
  acknowledged_ = HeadMark::read(path_);
  database_ = open_rocks_store(path_ / database_name, RocksMode::read_only);
}

// Passes only where a writer may make a journal without overwriting anything of value.
void Directory::check_vacant() const {
  const auto refuse = [this](std::string_view cause) {
    throw NotAJournal(fmt::format("{}: not a journal: {}", path_.string(), cause));
  };
  std::error_code error;
  const fs::file_type type = fs::status(path_, error).type();
  if (type == fs::file_type::not_found) {
    if (access_ == Access::read) refuse("there is no such folder");
    return;
  }
  check(error, path_);
  if (type != fs::file_type::directory) refuse("it is a file, and a journal is a folder");
  if (access_ != Access::draft && is_file(path_ / draft_name))
    refuse("it is a backup or a repair that did not finish");
  if (access_ == Access::read) refuse("the folder has no FORMAT file of recount's");
  if (is_file(unfinished())) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    // The root of a new volume has lost+found.
    if (const std::string name = entry.path().filename(); name != lock_name && name != "lost+found")
      refuse(
          fmt::format("the folder holds other files, such as {}; name a new or empty one", name));
  }
  check(error, path_);
}

fs::path Directory::unfinished() const {
  return path_ / (access_ == Access::draft ? draft_name : unfinished_name);
}

void Directory::lock() {
  if (!lock_.emplace(path_ / lock_name, O_WRONLY | O_CREAT).try_lock()) {
    throw JournalInUse(path_.string() + ": the journal is in use by another writer");
  }
}

// The format file gets its name last. Until then nothing was acknowledged, so that whoever finds
// the unfinished one after a crash may start again.
void Directory::create() {
  std::error_code error;
  fs::create_directories(path_, error);
  check(error, path_);
  lock();
  if (has_format(path_)) {
    throw JournalInUse(path_.string() + ": the journal is in use: another writer has just made it");
  }
  const File format(unfinished(), O_WRONLY | O_CREAT | O_TRUNC);
  format.write(0, fmt::format("{}{}\n", format_prefix, format_version));
  format.sync();
  File(path_, O_RDONLY | O_DIRECTORY).sync();
  File(path_ / "..", O_RDONLY | O_DIRECTORY).sync();
  fs::remove_all(path_ / database_name, error);
  check(error, path_);
  database_ = open_rocks_store(path_ / database_name, RocksMode::create);
  mark_ = std::make_unique<HeadMark>(path_, Progress());
  mark_->make_durable();
  if (access_ != Access::draft) publish();
}

void Directory::publish() { rename_durably(unfinished(), path_ / format_name); }

void Directory::start_writing() {
  if (access_ == Access::read) throw UsageError(path_.string() + ": the journal is open to read");
  if (exists_) {
    mark_ = std::make_unique<HeadMark>(path_, acknowledged_);
    database_ = open_rocks_store(path_ / database_name, RocksMode::write);
  } else {
    create();
  }
}

std::optional<Store::Entry> Directory::floor(Table table, std::uint64_t key) const {
  return database_->floor(table, key);
}

void Directory::scan(Table table, std::uint64_t key, const Visitor& visit) const {
  database_->scan(table, key, visit);
}

std::uint64_t Directory::size_of(const Range& range) const { return database_->size_of(range); }

Sequence Directory::readable() const {
  return beside_writer_ ? acknowledged_.head : Sequence::last;
}

void Directory::write(const Write& changes) { database_->write(changes); }

void Directory::sync(Progress progress) {
  database_->sync(progress);
  mark_->advance(progress);
}

void Directory::reclaim(std::span<const Range> erased) { database_->reclaim(erased); }

void Directory::finish_writing() {
  mark_->make_durable();
  database_->finish_writing();
}

}  // namespace recount::journal
