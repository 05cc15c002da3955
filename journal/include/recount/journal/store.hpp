#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/sequence.hpp>

namespace recount::journal {

enum class Table : std::uint8_t {
  packed,
  catalog,
  attachments,
  snapshots,
  cursors,
  index,
  commits
};

// What a journal needs of storage: tables of bytes, ordered by number. Failures are thrown as
// IoError or DamageError. Between `start_writing` and `finish_writing`, calls come from any
// thread, but only one `write` and one `sync` at a time.
class Store {
 public:
  struct Entry {
    std::uint64_t key = 0;
    std::string value;
  };
  struct Put {
    Table table{};
    Entry entry;
  };
  struct Write {
    std::vector<Put> puts;
    // The commits with keys from the first up to but not including the second are erased.
    std::pair<std::uint64_t, std::uint64_t> erased_commits;
  };
  // Returns whether to go on. The value is valid during the call.
  using Visitor = std::function<bool(std::uint64_t key, std::string_view value)>;

  virtual ~Store() = default;

  // The entry with the highest key that is at most `key`.
  [[nodiscard]] virtual std::optional<Entry> floor(Table table, std::uint64_t key) const = 0;
  // Visits in order, from `floor(table, key)` or else from the first entry.
  virtual void scan(Table table, std::uint64_t key, const Visitor& visit) const = 0;
  // Where readers must stop, when another process is still writing what lies beyond.
  [[nodiscard]] virtual Sequence readable() const { return Sequence::last; }

  // Called once, before the first write. Until then a store changes nothing that it holds.
  virtual void start_writing() {}
  // All or nothing, and in order: a crash may lose only the latest writes that were not synced.
  virtual void write(const Write& changes) = 0;
  // Makes all earlier writes durable. They reach at least to the record `head`.
  virtual void sync(Sequence head) = 0;
  // Called last, if writing started and nothing failed, after a sync.
  virtual void finish_writing() {}
};

// A store that lasts as long as the object. It overflows from memory into a file with no name.
[[nodiscard]] std::unique_ptr<Store> scratch_store();

}  // namespace recount::journal
