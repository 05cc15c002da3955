#pragma once

// The interface between a Journal and its storage. RocksDB implements it for journals on disk.
// Temporary journals and tests use other implementations.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <recount/sequence.hpp>

namespace recount::journal {

// The version of the on-disk format that this build writes, and the newest that it reads.
inline constexpr std::uint64_t format_version = 2;

// How a journal is opened.
enum class Access : std::uint8_t {
  read,
  write,
  staging,  // creates a new journal, which cannot be opened until it is published
  cache,    // like `write`, and also accepts the cache of a shared journal
};

// The tables of a journal. Their order is stored: see `column_families`. For their contents, see
// docs/journal-format.md.
enum class Table : std::uint8_t {
  packed,
  catalog,
  attachments,
  snapshots,
  cursors,
  index,
  commits,
  base
};
constexpr auto names(Table /*unused*/) {
  return std::array{"packed",  "catalog", "attachments", "snapshots",
                    "cursors", "index",   "commits",     "base"};
}

// The table of the cursors holds the cursors under key 0, and other entries under these keys.
inline constexpr std::uint64_t clock_note_key = 1;
inline constexpr std::uint64_t import_state_key = 2;
inline constexpr std::uint64_t cache_state_key = 3;

// The table of the snapshots also holds the indexes of attachments. The key of an index is this
// number plus the first record that it covers.
inline constexpr std::uint64_t attachment_index_keys = std::uint64_t{1} << 63U;

// How much of a journal is durable: the last record, and the number of changes to the cursors.
struct DurablePosition {
  Sequence head{};
  std::uint64_t cursor_changes = 0;

  bool operator==(const DurablePosition&) const = default;
};

// An ordered key-value store with one keyspace for each Table. Keys are numbers, and values are
// bytes. Failures are thrown as IoError or DamageError.
//
// Between `start_writing` and `finish_writing`, calls may come from any thread, but at most one
// `write` and one `sync` run at a time.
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
  struct Range {
    Table table{};
    std::uint64_t first = 0;
    std::uint64_t end = 0;  // exclusive
  };
  struct Write {
    std::vector<Put> puts;
    std::vector<Range> erased;
  };
  // Returns true to continue the scan. `value` is valid only during the call.
  using Visitor = std::function<bool(std::uint64_t key, std::string_view value)>;

  virtual ~Store() = default;

  // Returns the entry with the highest key that is at most `key`, if there is such an entry.
  [[nodiscard]] virtual std::optional<Entry> floor(Table table, std::uint64_t key) const = 0;
  // Visits entries in key order. Starts at `floor(table, key)`, or at the first entry if there is
  // no floor.
  virtual void scan(Table table, std::uint64_t key, const Visitor& visit) const = 0;
  // Estimates the number of bytes that the values in the range take.
  [[nodiscard]] virtual std::uint64_t size_of(const Range& range) const = 0;
  // The last record that a reader may use. If a writer has the same storage open, later records may
  // not be durable yet.
  [[nodiscard]] virtual Sequence last_readable() const { return Sequence::last; }
  // The version of the format that the storage has. `start_writing` raises it to `format_version`.
  [[nodiscard]] virtual std::uint64_t format() const { return format_version; }

  // Called once, before the first write. A store must not modify its storage before this call.
  virtual void start_writing() {}
  // Takes the place of `start_writing` in a store that has no record. Storage that this call
  // creates cannot be opened until `first` is durable.
  virtual void start_writing_with(const Write& first) {
    start_writing();
    write(first);
  }
  // Applies the changes atomically. Writes are ordered: a crash may lose the latest unsynced
  // writes, but never keeps a write without all earlier writes.
  virtual void write(const Write& changes) = 0;
  // Makes all earlier writes durable. Those writes reach at least as far as `position`.
  virtual void sync(DurablePosition position) = 0;
  // Frees the disk space of ranges that have been erased. When it returns, no file holds their
  // values. It may run concurrently with a `write` or a `sync`. It waits for the scans that are in
  // progress, so a visitor must not call it.
  virtual void reclaim(std::span<const Range> /*erased*/) {}
  // Called after the final sync, provided that writing was started and nothing failed.
  virtual void finish_writing() {}
  // Called after `finish_writing` on a store that was opened with Access::staging, to turn the
  // staged copy into a journal that can be opened.
  virtual void publish() {}
};

// Returns a store whose contents last only as long as the object. Values that do not fit in a small
// memory buffer spill into an anonymous temporary file.
[[nodiscard]] std::unique_ptr<Store> make_temp_store();

}  // namespace recount::journal
