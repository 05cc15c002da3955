#include "journal/shared/cache_storage.hpp"

#include <tuple>

#include <recount/error.hpp>

#include "journal/rocksdb/directory.hpp"

namespace recount::journal {
namespace {

class CacheFolder final : public CacheStorage {
 public:
  explicit CacheFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string name() const override { return folder_; }

  [[nodiscard]] std::optional<std::string> identity() const override {
    if (std::optional<std::string> cached = Directory::cached_identity(folder_)) return cached;
    if (Journal::exists_at(folder_)) {
      throw WrongJournal(name() +
                         ": it is a plain journal, and not a cache; move it into the database with "
                         "`recount share`, or name a new or empty folder");
    }
    // This refuses a folder that holds other files.
    std::ignore = Journal::open(folder_, Access::write);
    return std::nullopt;
  }

  void clear(const std::string& identity) override { Directory::clear_cache(folder_, identity); }

  [[nodiscard]] std::unique_ptr<Journal> open() override try {
    return Journal::open(folder_, Access::cache);
  } catch (const NotAJournal&) {
    throw DamageError(name() + ": damaged: files of the cache are missing");
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace

std::unique_ptr<CacheStorage> cache_in_folder(std::filesystem::path folder) {
  return std::make_unique<CacheFolder>(std::move(folder));
}

bool is_cache(const std::filesystem::path& folder) {
  return Directory::cached_identity(folder).has_value();
}

}  // namespace recount::journal
