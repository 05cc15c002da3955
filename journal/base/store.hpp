#pragma once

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

inline constexpr std::uint64_t format_version = 1;

enum class Access : std::uint8_t {
  read,
  write,
  staging,  // writes a new one, which nobody can open until it is published
};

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

// How far a journal has come, in all that it acknowledges.
struct DurablePosition {
  Sequence head{};
  std::uint64_t cursor_changes = 0;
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
  struct Range {
    Table table{};
    std::uint64_t first = 0;
    std::uint64_t end = 0;  // the first key that is not in it
  };
  struct Write {
    std::vector<Put> puts;
    std::vector<Range> erased;
  };
  // Returns whether to go on. The value is valid during the call.
  using Visitor = std::function<bool(std::uint64_t key, std::string_view value)>;

  virtual ~Store() = default;

  // The entry with the highest key that is at most `key`.
  [[nodiscard]] virtual std::optional<Entry> floor(Table table, std::uint64_t key) const = 0;
  // Visits in order, from `floor(table, key)` or else from the first entry.
  virtual void scan(Table table, std::uint64_t key, const Visitor& visit) const = 0;
  // About how many bytes its values take.
  [[nodiscard]] virtual std::uint64_t size_of(const Range& range) const = 0;
  // Where readers must stop, when another process is still writing what lies beyond.
  [[nodiscard]] virtual Sequence last_readable() const { return Sequence::last; }

  // Called once, before the first write. Until then a store changes nothing that it holds.
  virtual void start_writing() {}
  // All or nothing, and in order: a crash may lose only the latest writes that were not synced.
  virtual void write(const Write& changes) = 0;
  // Makes all earlier writes durable. They reach at least that far.
  virtual void sync(DurablePosition position) = 0;
  // Gives back the room of what has been erased there. It may run beside a write or a sync.
  virtual void reclaim(std::span<const Range> /*erased*/) {}
  // Called last, if writing started and nothing failed, after a sync.
  virtual void finish_writing() {}
  // Called after that, to make a draft into a journal.
  virtual void publish() {}
};

// A store that lasts as long as the object. It overflows from memory into a file with no name.
[[nodiscard]] std::unique_ptr<Store> make_temp_store();

}  // namespace recount::journal
