#include "journal/rocksdb/directory.hpp"

#include <fcntl.h>

#include <charconv>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/rocksdb/permissions.hpp"
#include "journal/rocksdb/rocks_folder.hpp"
#include "journal/rocksdb/rocks_store.hpp"

namespace recount::journal {
namespace {

namespace fs = std::filesystem;

constexpr const char* format_name = "FORMAT";
constexpr const char* unfinished_name = "FORMAT.unfinished";
constexpr const char* staging_name = "FORMAT.draft";
constexpr const char* cache_name = "CACHE";
constexpr const char* lock_name = "WRITER";
constexpr const char* database_name = "rocksdb";
constexpr std::string_view format_prefix = "recount journal ";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::string format_text(const fs::path& folder) {
  constexpr std::size_t max_size = 64;
  return File(folder / format_name, O_RDONLY).read(0, max_size);
}

std::string current_format_text() { return fmt::format("{}{}\n", format_prefix, format_version); }

void throw_if_error(const std::error_code& error, const fs::path& path) {
  if (error) throw IoError(fmt::format("{}: {}", path.string(), error.message()));
}

// Returns the version in the FORMAT file, or 0 if the file is missing or corrupt. Throws
// VersionError if the version is newer than this build supports.
std::uint64_t read_format_version(const fs::path& folder) {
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

void check_not_a_cache(const fs::path& folder) {
  if (!is_file(folder / cache_name)) return;
  throw WrongJournal(folder.string() +
                     ": it is the cache of a shared journal, which only a replica may change; "
                     "`recount backup` copies it into a plain journal");
}

// A newly formatted volume has a lost+found folder at its root.
bool may_be_in_empty_folder(const fs::path& file) {
  const fs::path name = file.filename();
  return name == lock_name || name == "lost+found" || name == cache_name ||
         name == fs::path(cache_name).concat(".next");
}

File locked_for_writing(const fs::path& folder) {
  const bool is_new = !is_file(folder / lock_name);
  File lock(folder / lock_name, O_WRONLY | O_CREAT);
  if (!lock.try_lock())
    throw JournalInUse(folder.string() + ": the journal is in use by another writer");
  if (is_new) set_new_file_permissions(folder / lock_name, folder);
  return lock;
}

}  // namespace

std::optional<std::string> Directory::cached_identity(const fs::path& path) {
  constexpr std::size_t max_size = 256;
  if (!is_file(path / cache_name)) return std::nullopt;
  return File(path / cache_name, O_RDONLY).read(0, max_size);
}

void Directory::mark_as_cache(const fs::path& path, std::string_view identity) {
  replace_durably(path / cache_name, identity, new_file_permissions(path));
}

void Directory::clear_cache(const fs::path& path, std::string_view identity) {
  std::error_code error;
  fs::create_directories(path, error);
  throw_if_error(error, path);
  const File lock = locked_for_writing(path);
  if (!is_file(path / cache_name)) {
    if (has_format(path))
      throw JournalInUse(path.string() + ": another writer has just created a journal there");
    mark_as_cache(path, identity);
  }
  // While the first of these files exists, the rest counts as a journal that was never finished.
  replace_durably(path / unfinished_name, current_format_text(), new_file_permissions(path));
  for (const char* name : {format_name, "HEAD", "HEAD.synced", database_name}) {
    fs::remove_all(path / name, error);
    throw_if_error(error, path / name);
  }
}

bool Directory::has_format(const fs::path& path) {
  if (is_file(path / format_name))
    return format_text(path).starts_with(format_prefix) || is_file(path / lock_name);
  // A journal that has lost its FORMAT file still counts as a journal, so that opening it reports
  // damage instead of "not a journal".
  return is_file(path / lock_name) && is_file(path / "HEAD.synced") &&
         !is_file(path / unfinished_name) && !is_file(path / staging_name);
}

bool Directory::is_being_created(const fs::path& path) { return is_file(path / unfinished_name); }

bool Directory::has_writer(const fs::path& path) {
  return is_file(path / lock_name) && File(path / lock_name, O_RDONLY).is_locked();
}

fs::path Directory::database_to_salvage(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    throw NotAJournal(path.string() + ": not a journal: there is no such folder");
  if (!fs::is_directory(path / database_name, ignored))
    throw NotAJournal(
        fmt::format("{}: nothing can be saved: it has no folder {}", path.string(), database_name));
  check_not_a_cache(path);
  if (has_writer(path)) throw JournalInUse(path.string() + ": the journal is in use by a writer");
  read_format_version(path);
  return path / database_name;
}

// In format 1, HEAD.synced does not say whether the journal was closed, so the database has to show
// it: the database ends exactly at that mark, and was flushed there.
bool Directory::is_end_known(const fs::path& path, DurablePosition stored) {
  const HeadMark::Reading mark = HeadMark::read_for_salvage(path);
  return !mark.is_lost || (read_format_version(path) == 1 && mark.position == stored &&
                           ends_with_flush(path / database_name));
}

Directory::Directory(fs::path path, Access access)
    : path_(std::move(path)), access_(access), exists_(has_format(path_)) {
  if (access_ == Access::write || access_ == Access::staging) check_not_a_cache(path_);
  if (!exists_) {
    check_can_create();
    database_ = make_temp_store();
    return;
  }
  if (access_ == Access::staging)
    throw UsageError(path_.string() + ": it is a journal already; name a new or empty folder");
  format_ = read_format_version(path_);
  if (format_ == 0)
    throw DamageError(
        fmt::format("{}: damaged: {} is missing or corrupt", path_.string(), format_name));
  if (access_ != Access::read) {
    lock_.emplace(locked_for_writing(path_));
    // `share` may have marked the folder before it released the lock.
    if (access_ == Access::write) check_not_a_cache(path_);
  } else {
    has_other_writer_ = has_writer(path_);
  }
  acknowledged_ = HeadMark::read(path_);
  database_ = open_rocks_store(path_ / database_name, RocksMode::read_only);
}

// Called for a path that holds no journal. Throws NotAJournal, unless this is a writer that can
// create a journal there without overwriting anything of value.
void Directory::check_can_create() const {
  const auto refuse = [this](std::string_view cause) {
    throw NotAJournal(fmt::format("{}: not a journal: {}", path_.string(), cause));
  };
  std::error_code error;
  const fs::file_type type = fs::status(path_, error).type();
  if (type == fs::file_type::not_found) {
    if (access_ == Access::read) refuse("there is no such folder");
    return;
  }
  throw_if_error(error, path_);
  if (type != fs::file_type::directory) refuse("it is a file, and a journal is a folder");
  if (access_ != Access::staging && is_file(path_ / staging_name))
    refuse("it is a backup or a repair that did not finish");
  if (access_ == Access::read && is_being_created(path_))
    refuse(
        "its creation has not finished; if its writer is no longer running, repeat the import or "
        "start the writer again");
  if (access_ == Access::read) refuse("the folder has no recount FORMAT file");
  if (is_file(temporary_format_path())) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    if (!may_be_in_empty_folder(entry.path()))
      refuse(fmt::format("the folder holds other files, such as {}; name a new or empty one",
                         entry.path().filename().string()));
  }
  throw_if_error(error, path_);
}

fs::path Directory::temporary_format_path() const {
  return path_ / (access_ == Access::staging ? staging_name : unfinished_name);
}

// The FORMAT file is written under a temporary name, and is renamed as the last step. Nothing is
// acknowledged before the rename, so a writer that finds the temporary name after a crash can
// safely create the journal again.
void Directory::create(const Write& first) {
  std::error_code error;
  fs::create_directories(path_, error);
  throw_if_error(error, path_);
  lock_.emplace(locked_for_writing(path_));
  if (has_format(path_)) {
    throw JournalInUse(path_.string() +
                       ": the journal is in use: another writer has just created it");
  }
  make_private(path_);
  const File format(temporary_format_path(), O_WRONLY | O_CREAT | O_TRUNC);
  set_new_file_permissions(temporary_format_path(), path_);
  format.write(0, current_format_text());
  format.sync();
  File(path_, O_RDONLY | O_DIRECTORY).sync();
  File(path_ / "..", O_RDONLY | O_DIRECTORY).sync();
  fs::remove_all(path_ / database_name, error);
  throw_if_error(error, path_);
  fs::create_directory(path_ / database_name, path_, error);
  throw_if_error(error, path_);
  make_private(path_ / database_name);
  database_ = open_rocks_store(path_ / database_name, RocksMode::create);
  if (!first.puts.empty()) {
    database_->write(first);
    database_->sync({});
  }
  mark_ = std::make_unique<HeadMark>(path_, DurablePosition());
  if (access_ != Access::staging) publish();
}

void Directory::publish() { rename_durably(temporary_format_path(), path_ / format_name); }

void Directory::start_writing() {
  if (access_ == Access::read) throw UsageError(path_.string() + ": the journal is open read-only");
  if (exists_) {
    // The mark comes before the migration, because format 1 left HEAD unsynced, or even missing.
    mark_ = std::make_unique<HeadMark>(path_, acknowledged_.position);
    // An older release must refuse the journal before anything in a newer format is written to it.
    if (format_ < format_version)
      replace_durably(path_ / format_name, current_format_text(), new_file_permissions(path_));
    format_ = format_version;
    delete_empty_logs(path_ / database_name);
    database_ = make_temp_store();  // Close the SST files first, so that none is open twice.
    database_ = open_rocks_store(path_ / database_name, RocksMode::write);
  } else {
    create({});
  }
}

void Directory::start_writing_with(const Write& first) {
  if (exists_ || access_ == Access::read) return Store::start_writing_with(first);
  create(first);
}

std::optional<Store::Entry> Directory::floor(Table table, std::uint64_t key) const {
  return database_->floor(table, key);
}

void Directory::scan(Table table, std::uint64_t key, const Visitor& visit) const {
  database_->scan(table, key, visit);
}

std::uint64_t Directory::size_of(const Range& range) const { return database_->size_of(range); }

Sequence Directory::last_readable() const {
  return has_other_writer_ ? acknowledged_.position.head : Sequence::last;
}

void Directory::write(const Write& changes) { database_->write(changes); }

void Directory::sync(DurablePosition position) {
  database_->sync(position);
  mark_->advance(position);
}

void Directory::reclaim(std::span<const Range> erased) { database_->reclaim(erased); }

void Directory::finish_writing() {
  mark_->close();
  database_->finish_writing();
}

}  // namespace recount::journal
