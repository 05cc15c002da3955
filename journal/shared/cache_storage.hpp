#pragma once

// Where a replica keeps its cache. That is a folder, except in the simulator.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "journal/journal.hpp"

namespace recount::journal {

class CacheStorage {
 public:
  virtual ~CacheStorage() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // The identity of the journal that is cached, or nothing if the storage is new. Throws
  // WrongJournal or NotAJournal if it holds anything else.
  [[nodiscard]] virtual std::optional<std::string> identity() const = 0;
  // Leaves an empty cache of that journal. It must be new or a cache, and must not be open.
  virtual void clear(const std::string& identity) = 0;
  // Opens the cache like `Journal::open`, and so changes nothing.
  [[nodiscard]] virtual std::unique_ptr<Journal> open() = 0;
};

[[nodiscard]] std::unique_ptr<CacheStorage> cache_in_folder(std::filesystem::path folder);

// Whether the folder is the cache of a shared journal.
[[nodiscard]] bool is_cache(const std::filesystem::path& folder);

}  // namespace recount::journal
