#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <recount/sequence.hpp>

#include "journal/base/store.hpp"

namespace recount::journal {

// Bulk that belongs to one record and that replay never reads.
struct Attachment {
  Sequence sequence{};
  std::string bytes;
};

// Records to be stored together, as one frame.
struct Commit {
  std::uint64_t records = 0;
  std::string events;
  std::string transitions;
  std::vector<std::string> catalog;     // the entries that this frame is the first to use
  std::vector<Attachment> attachments;  // in order of sequence
};

// Records that take the place of those in some commits.
struct PackedFrame {
  std::uint64_t records = 0;
  std::string events;
  std::string transitions;
  std::string index;
};

// A stored commit, or a packed frame. The views are valid while it is being visited.
struct Frame {
  Sequence first{};
  std::uint64_t records = 0;
  std::string_view events;
  std::string_view transitions;

  [[nodiscard]] Sequence last() const { return first + (records - 1); }
};

// The state after the record `sequence`.
struct Snapshot {
  Sequence sequence{};
  std::string bytes;
};

// Where a pruned journal starts. The label is its pruner's.
struct Base {
  Sequence sequence{};
  std::string label;
};

// The last record that each named reader has dealt with.
using Cursors = std::map<std::string, Sequence, std::less<>>;

// An ordered, durable log of bytes. One thread at a time may append or close, and one may pack.
// Once writing has started, any number may do the rest beside it.
class Journal {
 public:
  // Checks the folder and changes nothing in it. A reader sees what was durable at this moment,
  // and may run beside a writer. A writer holds the folder until it is destroyed, and is also
  // given a missing or empty one, which `start_writing` makes into a journal.
  // Throws NotAJournal, JournalInUse, VersionError, DamageError or IoError.
  [[nodiscard]] static std::unique_ptr<Journal> open(const std::filesystem::path& folder,
                                                     Access access);
  // Whether the folder claims to be a journal, of whatever format and soundness.
  [[nodiscard]] static bool exists_at(const std::filesystem::path& folder);
  // The last record that a writer of the folder has made durable. It is far cheaper than `open`.
  [[nodiscard]] static Sequence read_acknowledged_head(const std::filesystem::path& folder);
  [[nodiscard]] static bool has_writer(const std::filesystem::path& folder);
  // Whether the head mark that follows every sync is sound.
  [[nodiscard]] static bool has_current_head_mark(const std::filesystem::path& folder);
  // Of all its files.
  [[nodiscard]] static std::uint64_t size_on_disk(const std::filesystem::path& folder);

  // `name` stands for the journal in messages.
  Journal(std::shared_ptr<Store> store, std::string name);
  // Closes, and ignores a failure to do so: what `sync` acknowledged is safe either way.
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Sequence head() const { return head_; }
  // The last record that is in a packed frame. All before it are too.
  [[nodiscard]] Sequence packed() const { return packed_; }
  // The last record that has been pruned. The state after it is kept, as a snapshot.
  [[nodiscard]] Sequence base() const { return base_; }
  [[nodiscard]] Base base_with_label() const;
  [[nodiscard]] Snapshot base_snapshot() const;
  // Throws PrunedError if the state after that record is no longer kept.
  void check_not_pruned(Sequence sequence) const;
  // The latest base that the packing and the cursors allow.
  [[nodiscard]] Sequence prune_limit() const;
  // These two are estimates.
  [[nodiscard]] std::uint64_t bytes_before(Sequence base) const;
  [[nodiscard]] std::uint64_t bytes_in(Table table) const;
  [[nodiscard]] std::vector<std::string> catalog(std::size_t first = 0) const;
  [[nodiscard]] Cursors cursors() const;

  // Visits frames from the one that holds `from`, until `visit` returns false or the head. None
  // stands for the first that is kept, and one before that throws PrunedError.
  void read(Sequence from, const std::function<bool(const Frame&)>& visit) const;
  // Visits the attachments of the records from `from` on, likewise.
  void read_attachments(Sequence from,
                        const std::function<bool(Sequence, std::string_view)>& visit) const;
  // Visits the index entries of packed frames, from the last that starts at or before `from`.
  void read_index(Sequence from,
                  const std::function<bool(Sequence, std::string_view)>& visit) const;
  // The newest sound snapshot that is no later than `latest`, if it is later than `after`. Damaged
  // ones are passed over.
  [[nodiscard]] std::optional<Snapshot> snapshot(Sequence latest,
                                                 Sequence after = Sequence::none) const;

  // Visits them up to `latest`, the oldest first. Here a damaged one throws.
  void read_snapshots(const std::function<void(const Snapshot&)>& visit, Sequence latest) const;

  // The first change to the folder. `append` calls it if nobody has.
  void start_writing();
  // Stores a frame and returns the new head. It is not durable before `sync`.
  Sequence append(const Commit& commit);
  // Returns once the records up to `through` are durable.
  void sync(Sequence through);
  // Replaces the commits after `packed`, all at once. The frames must end where a commit does, and
  // their records must be durable.
  void pack(std::span<const PackedFrame> frames);
  // Its records must have been appended.
  void put_snapshot(const Snapshot& snapshot);
  // Sets a cursor, or with nothing deletes it, and returns once that is durable.
  void put_cursor(std::string_view name, std::optional<Sequence> position);
  // Drops all before a snapshot, which must have been put, and gives back its room. It is the
  // packing thread's call. An empty journal then starts there. Returns false, and drops nothing,
  // unless that is `prune_limit`.
  bool prune(Base to);
  // Into an empty journal.
  void copy_from(const Journal& source);
  // Syncs, and leaves the folder quick to open. Nothing can be written afterwards.
  void close();
  // Of a draft that has been closed.
  void publish() { store_->publish(); }
  // Throws OutcomeUnknown if a write or a sync has ever failed.
  void check_not_failed() const;

 private:
  enum class Phase : std::uint8_t { reading, writing, closed, failed };

  void load();
  void check_complete(DurablePosition acknowledged) const;
  [[nodiscard]] std::pair<std::uint64_t, Cursors> stored_cursors() const;
  [[nodiscard]] std::vector<Store::Range> ranges_before(Sequence base) const;
  void sync_store(Sequence head);
  [[nodiscard]] Frame parse_frame(std::uint64_t key, std::string_view value) const;
  [[noreturn]] void throw_damaged(std::string_view part, std::uint64_t key,
                                  std::string_view cause) const;
  void write(const Store::Write& changes);
  void run_or_mark_failed(const std::function<void()>& work);

  std::shared_ptr<Store> store_;
  std::string name_;
  mutable std::mutex catalog_mutex_;
  std::vector<std::string> catalog_;
  std::string base_label_;  // guarded like the catalog
  std::atomic<Sequence> base_{};
  std::atomic<Sequence> head_{};
  std::atomic<Sequence> packed_{};
  std::atomic<Phase> phase_ = Phase::reading;
  std::mutex write_mutex_;
  std::mutex sync_mutex_;
  DurablePosition durable_;  // guarded by sync_mutex_
};

}  // namespace recount::journal
