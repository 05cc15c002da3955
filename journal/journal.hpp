#pragma once

// The journal: an ordered, durable log of frames, together with their catalog, attachments, index,
// snapshots and cursors. It treats all of their contents as opaque bytes; engine/core/storage
// encodes and decodes them. See docs/journal-format.md.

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
#include "journal/import_state.hpp"

namespace recount::journal {

// Extra data that belongs to one record. Replay never reads attachments.
struct Attachment {
  Sequence sequence{};
  std::string bytes;
};

// Attachments that are stored together, in order.
struct AttachmentBlock {
  std::unique_ptr<const std::string> bytes;  // what `attachments` points into
  std::vector<std::pair<Sequence, std::string_view>> attachments;
};

// A summary of the attachments of the records from `first` to `last`, by which a reader finds the
// ones that it needs. Any index may be absent, because it holds nothing that the attachments lack.
struct AttachmentIndex {
  Sequence first{};
  Sequence last{};
  std::string bytes;
};

// The encoded state just after the record `sequence`.
struct Snapshot {
  Sequence sequence{};
  std::string bytes;
  // An earlier snapshot that is deleted when this one is stored, unless it has become the base.
  Sequence replaces{};
  bool is_temporary = false;  // The next snapshot is going to replace this one.
};

// Records that are stored atomically, as one frame.
struct Commit {
  std::uint64_t records = 0;  // the number of records
  std::string events;         // the encoded records, of every type
  std::string transitions;
  std::vector<std::string> catalog;     // new catalog entries, which this frame is the first to use
  std::vector<Attachment> attachments;  // sorted by sequence
  // Replaces the journal's clock note. It is stored even if the commit has no records.
  std::optional<std::string> clock_note;
  // New contents for existing catalog entries, by id. They too are stored without any records.
  std::vector<std::pair<std::uint64_t, std::string>> replaced_catalog;
  // The state after the last of the earlier records, or after one of these records, if it must be
  // stored atomically with them. Its `replaces` is ignored.
  std::optional<Snapshot> snapshot;
  // These cover earlier records or those of this commit, and none that another index covers. An
  // index that covers a pruned record is not stored.
  std::vector<AttachmentIndex> attachment_indexes;
};

// A frame that compaction has built from the records of one or more commits, with its index entry.
struct PackedFrame {
  std::uint64_t records = 0;
  std::string events;
  std::string transitions;
  std::string index;
};

// A view of a stored commit or packed frame. The views are valid only during the visit that
// received the frame.
struct Frame {
  Sequence first{};
  std::uint64_t records = 0;
  std::string_view events;
  std::string_view transitions;

  [[nodiscard]] Sequence last() const { return first + (records - 1); }
};

// The point at which a pruned journal starts. `sequence` is the last pruned record. `label` holds
// bytes that the caller of `prune` wants to keep with the base; the engine stores that record's
// stamp there.
struct Base {
  Sequence sequence{};
  std::string label;
};

// For each named subscriber, the last record that the subscriber has acknowledged.
using Cursors = std::map<std::string, Sequence, std::less<>>;

[[nodiscard]] std::string encode_cursors(const Cursors& cursors);
// Throws DamageError.
[[nodiscard]] Cursors decode_cursors(std::string_view bytes);

class Journal;

// Receives an attachment and its record. Returns true to continue.
using AttachmentVisitor = std::function<bool(Sequence, std::string_view)>;
// Chooses the attachments that outlive a prune up to `base`, and passes them to `keep` in order of
// sequence. It may read the journal, which has not been pruned yet. It may also make up
// attachments, so a pruned record can have several.
using AttachmentSelector =
    std::function<void(const Journal& journal, Sequence base, const AttachmentVisitor& keep)>;

// Makes the changes of a journal that is the cache of a shared log. It stores each change in that
// log, and then in the cache, through the Journal's `store_` functions. The functions have the
// contracts of the Journal's functions of the same names, and throw Deposed once the term has
// ended.
class Replicator {
 public:
  virtual ~Replicator() = default;

  virtual void append(const Commit& commit) = 0;
  virtual void put_snapshot(const Snapshot& snapshot) = 0;
  virtual void put_cursor(std::string_view name, std::optional<Sequence> position) = 0;
  // Prunes only the log. Returns false if the cache must not be pruned either. `changes` is what
  // the prune is going to write to the cache.
  [[nodiscard]] virtual bool prune(const Base& to, const Store::Write& changes) = 0;
  // Replaces the log's history by the cache's, as it will be after `changes`, and then calls
  // `change_cache`. `record` is the forget record that has ordered it.
  virtual void rewrite(const Store::Write& changes, Sequence record,
                       const std::function<void()>& change_cache) = 0;
  // Returns once the log has deleted everything that it no longer needs.
  virtual void delete_all_unused() = 0;
  // Ends the term, and lets another replica lead.
  virtual void hand_over() = 0;

  // These functions do not block.

  virtual void check_leading() const = 0;
  virtual void end_term(const std::string& cause) = 0;
  // Estimates how many bytes the log takes beyond the size of its records and snapshots.
  [[nodiscard]] virtual std::uint64_t overhead_bytes() const = 0;
  // The share of `overhead_bytes` that each commit adds.
  static constexpr std::uint64_t overhead_per_commit = 160;
};

// An ordered, durable log of frames, on top of a Store.
//
// Threads: only one thread at a time may call `append` or `close`, and only one thread at a time
// may call `pack` or `prune`. After `start_writing`, any number of threads may call the other
// functions concurrently with those two.
class Journal {
 public:
  // Makes everything that is written while this object exists atomic, however large it is. Until
  // `finish`, readers see the journal as it was before, and `sync` does nothing. If `finish` is
  // never reached, the journal is again as it was, and the next write discards the records.
  //
  // No other thread may use the journal meanwhile. Do not prune it, or change a cursor.
  class Import {
   public:
    // Changes nothing on disk.
    explicit Import(Journal& journal);
    ~Import();
    Import(const Import&) = delete;
    Import& operator=(const Import&) = delete;

    // Makes the records durable and visible, and replaces the import note. It creates the journal
    // if that is new. Call it once.
    void finish(std::string note);

   private:
    Journal* journal_;
    // The journal as it was before.
    Sequence head_;
    std::vector<std::string> catalog_;
  };

  // Replaces parts of the history, all at once, and erases what they held from every file. It keeps
  // the new parts in memory until then. No thread may pack, prune or store a snapshot meanwhile.
  class Rewrite {
   public:
    explicit Rewrite(Journal& journal) : journal_(&journal) {}

    // `frame` must have as many records as the packed frame that starts at `first`.
    void replace_frame(Sequence first, const PackedFrame& frame);
    void replace_snapshot(const Snapshot& snapshot);
    void replace_catalog_entry(std::uint64_t id, std::string entry);
    // If it finds any, it also erases all the indexes of attachments.
    void erase_attachments(const AttachmentVisitor& is_erased);
    // `record` is the forget record that has ordered the rewrite. Call it once.
    void finish(Sequence record);

   private:
    Journal* journal_;
    Store::Write changes_;
    std::map<std::uint64_t, std::string> catalog_;
  };

  // Opens and checks the journal in `folder`, without changing it.
  //
  // A reader sees the records that were durable when it opened the journal, and may run while a
  // writer is active. A writer locks the folder until the Journal is destroyed. A writer may also
  // open a missing or empty folder, and `start_writing` then creates the journal.
  //
  // Throws NotAJournal, JournalInUse, VersionError, DamageError or IoError. It is DamageError if
  // the head mark is lost, so that the latest records may be missing. Throws WrongJournal if a
  // writer opens the cache of a shared journal without Access::cache.
  [[nodiscard]] static std::unique_ptr<Journal> open(const std::filesystem::path& folder,
                                                     Access access);
  // Opens for reading like `open`, but accepts a journal that has lost its head mark.
  [[nodiscard]] static std::unique_ptr<Journal> open_to_verify(const std::filesystem::path& folder);
  // Whether the folder appears to be a journal, even a damaged journal or one of another format.
  [[nodiscard]] static bool exists_at(const std::filesystem::path& folder);
  // Whether a writer has begun to create a journal in the folder, and has not finished.
  [[nodiscard]] static bool is_being_created(const std::filesystem::path& folder);
  // Returns the last record that a writer has made durable. It reads only the head mark, so it is
  // much cheaper than `open`. Returns nothing if the mark is lost.
  [[nodiscard]] static std::optional<Sequence> read_acknowledged_head(
      const std::filesystem::path& folder);
  [[nodiscard]] static bool has_writer(const std::filesystem::path& folder);
  // The total size of the files in the folder, in bytes.
  [[nodiscard]] static std::uint64_t size_on_disk(const std::filesystem::path& folder);

  // `name` identifies the journal in error messages.
  Journal(std::shared_ptr<Store> store, std::string name);
  // Closes the journal, and ignores any error. The records that `sync` acknowledged are safe even
  // if closing fails.
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  // The version of the journal's format. `start_writing` raises it to `format_version`.
  [[nodiscard]] std::uint64_t format() const { return store_->format(); }
  // The last record in the journal. For a writer, that record may not be durable yet.
  [[nodiscard]] Sequence head() const { return head_; }
  // The last record that is in a packed frame. All earlier records are in packed frames too.
  [[nodiscard]] Sequence packed() const { return packed_; }
  // The last record that has been pruned, or `none`. The state after that record is kept as the
  // base snapshot.
  [[nodiscard]] Sequence base() const { return base_; }
  [[nodiscard]] Base base_with_label() const;
  // The journal must have been pruned. Throws DamageError if the snapshot is missing or corrupt.
  [[nodiscard]] Snapshot base_snapshot() const;
  // Throws PrunedError if `sequence` is before the base, so that the state after it cannot be
  // rebuilt.
  void check_not_pruned(Sequence sequence) const;
  // While the result exists, the state after that record is not pruned. Throws PrunedError.
  [[nodiscard]] std::shared_ptr<const void> hold(Sequence sequence);
  // How many Rewrites have finished. A reader that gets the same number before and after its work
  // has seen only one version of the history.
  [[nodiscard]] std::uint64_t rewrites() const;
  // The last record that may be pruned: the head, or the position of the slowest cursor or hold.
  [[nodiscard]] Sequence prune_limit() const;
  // Estimates the number of bytes that pruning up to `base` would free.
  [[nodiscard]] std::uint64_t bytes_before(Sequence base) const;
  // Moves what has been written out of RocksDB's memtables. The estimates of sizes are close only
  // for what is in SST files, and can be wrong by a large factor for a part of a memtable.
  void flush();
  // Estimates the size of a table, in bytes.
  [[nodiscard]] std::uint64_t bytes_in(Table table) const;
  // Returns the catalog entries whose id is `first` or higher.
  [[nodiscard]] std::vector<std::string> catalog(std::size_t first = 0) const;
  [[nodiscard]] Cursors cursors() const;
  // The last `Commit::clock_note`, if there has been one. Throws DamageError if it is corrupt.
  [[nodiscard]] std::optional<std::string> clock_note() const;
  // The bytes that the last finished import gave to `Import::finish`.
  [[nodiscard]] const std::string& import_note() const { return import_.note; }
  // The last record before the running import, or `none`. No packed frame may hold both that record
  // and a later one.
  [[nodiscard]] Sequence import_start() const {
    return import_.is_unfinished ? import_.head : Sequence::none;
  }

  // Visits frames in order, starting with the frame that holds the record `from`. Stops at the
  // head, or when `visit` returns false. If `from` is `none`, it starts at the first record after
  // the base. Throws PrunedError if a requested record has been pruned, and DamageError if a frame
  // is missing or corrupt.
  void read(Sequence from, const std::function<bool(const Frame&)>& visit) const;
  // Visits the attachments of the records from `from` onwards. Of pruned records, it visits only
  // those that the prune kept. Stops at the head, or when `visit` returns false.
  void read_attachments(Sequence from, const AttachmentVisitor& visit) const;
  // Returns the attachment of a record after the base, among the few that are stored with it. It
  // does not apply the filter.
  [[nodiscard]] AttachmentBlock attachments_around(Sequence sequence) const;
  // Visits the indexes that cover only records between the base and the head, in order, until
  // `visit` returns false. Visits none while a filter is set, since they describe what is stored.
  // Throws DamageError for a damaged index.
  void read_attachment_indexes(const std::function<bool(AttachmentIndex)>& visit) const;
  // Like `read_attachment_indexes`, but treats a damaged index, and those after it, as absent.
  void read_intact_attachment_indexes(const std::function<bool(AttachmentIndex)>& visit) const;
  // Visits the attachments that the prune up to `base` kept. Returns false if `visit` does.
  bool read_kept_attachments(Sequence base, const AttachmentVisitor& visit) const;
  // From now on, `read_attachments` visits what the filter makes of each attachment. An empty
  // filter ends that. Use it only on a journal that one thread reads, and that is not copied.
  void filter_attachments(std::function<std::string(std::string_view)> filter) {
    attachment_filter_ = std::move(filter);
  }
  // Visits the index entries of packed frames, each with the frame's first record. Starts with the
  // last frame that begins at or before `from`, and stops when `visit` returns false.
  void read_index(Sequence from,
                  const std::function<bool(Sequence, std::string_view)>& visit) const;
  // Returns the newest intact snapshot whose sequence is greater than `after` and at most `latest`.
  // Damaged snapshots are skipped.
  [[nodiscard]] std::optional<Snapshot> snapshot(Sequence latest,
                                                 Sequence after = Sequence::none) const;
  // Returns the oldest intact snapshot whose sequence is at least `earliest`.
  [[nodiscard]] std::optional<Snapshot> snapshot_from(Sequence earliest) const;

  // Visits the snapshots up to `latest`, oldest first. Unlike `snapshot`, it throws DamageError for
  // a damaged snapshot.
  void read_snapshots(const std::function<void(const Snapshot&)>& visit, Sequence latest) const;

  // Opens the store for writing, and creates the journal if it is new. The journal's data is not
  // modified before this call. The functions that write call it themselves if necessary.
  void start_writing();
  // Stores the commit as one frame, and returns the new head. The frame is not durable until
  // `sync`.
  Sequence append(const Commit& commit);
  // Returns once the records up to `through` are durable.
  void sync(Sequence through);
  // Atomically replaces the oldest commits, starting just after `packed()`, with these frames. The
  // last frame must end at the end of a commit, and all the records must already be durable.
  void pack(std::span<const PackedFrame> frames);
  // Stores a snapshot. The records that the snapshot includes must already have been appended. If
  // it replaces another snapshot, call this from the thread that calls `prune`.
  void put_snapshot(const Snapshot& snapshot);
  // Sets a cursor, or deletes the cursor if `position` is empty. Returns once the change is
  // durable.
  void put_cursor(std::string_view name, std::optional<Sequence> position);
  // Makes `to` the base, and erases the history up to that record from every file. A snapshot at
  // `to.sequence` must already be stored, and that record must be in a packed frame. If the frame
  // also holds later records, `rest` must hold exactly those, and replaces the frame. Call it from
  // the thread that calls `pack`, and not during a visit.
  //
  // `to` may be the current base, which completes a prune that was interrupted. Returns false, and
  // deletes nothing, if `to` is before the current base, or is after it and beyond `prune_limit`.
  // An empty journal has no such limit, and pruning it makes it start at `to`.
  //
  // If the base moves, `select` chooses the attachments to keep. By default none is kept.
  bool prune(Base to, const std::optional<PackedFrame>& rest = std::nullopt,
             const AttachmentSelector& select = {});
  // Whether the files may still hold pruned records. They may if the journal has a base, and this
  // object has not completed a prune.
  [[nodiscard]] bool may_hold_pruned_records() const { return base_ > erased_through_; }
  // Erases from every file, and from a shared log, whatever a Rewrite has replaced. Only a Rewrite
  // that was interrupted leaves anything to erase.
  void erase_replaced();
  // Copies everything in `source`, up to its head, into this journal, which must be empty.
  void copy_from(const Journal& source);
  // Syncs, and flushes the store so that the next open is fast. Nothing can be written afterwards.
  void close();
  // Makes a journal that was opened with Access::staging available to others. Call `close` first.
  void publish() { store_->publish(); }
  // The cache of a shared journal. See journal/shared.

  // From now on, the changes go through `replicator`, or directly to the store if that is null. No
  // other thread may be writing.
  void set_replicator(Replicator* replicator) { replicator_ = replicator; }
  [[nodiscard]] Replicator* replicator() const { return replicator_; }
  // Throws Deposed if the journal has a replicator whose term has ended.
  void check_leading() const {
    if (replicator_ != nullptr) replicator_->check_leading();
  }
  // The last `cache_state` that `store_commit` was given. Throws DamageError if it is corrupt.
  [[nodiscard]] std::optional<std::string> cache_state() const;
  // These three change only the store, and do not sync. `cache_state`, unless it is empty, is
  // stored atomically with the commit.
  void store_commit(const Commit& commit, std::string_view cache_state = {});
  void store_snapshot(const Snapshot& snapshot);
  void store_cursors(const Cursors& cursors);
  // Returns the stored entries of the base and of the records up to `head`, as they will be after
  // `changes`. A commit must end at `head`, and no thread may pack or prune meanwhile.
  [[nodiscard]] std::vector<Store::Put> history_after(const Store::Write& changes,
                                                      Sequence head) const;
  // Stores the result of `history_after` in an empty journal, or a snapshot from it in any journal.
  void store_history(std::vector<Store::Put> history);

  // Throws OutcomeUnknown if a write or a sync has ever failed.
  void check_not_failed() const;
  // Throws the DamageError that `open` throws for a lost head mark, and `open_to_verify` does not.
  void check_end_known() const;
  // Throws NotAJournal if the journal holds nothing but an unfinished import. Opening it for
  // reading makes this check.
  void check_first_import_finished() const;

 private:
  enum class Phase : std::uint8_t { reading, writing, closed, failed };

  [[nodiscard]] static std::unique_ptr<Journal> open_with_retries(
      const std::filesystem::path& folder, Access access, bool needs_known_end);
  void load();
  void load_extent();
  void load_import_state();
  [[nodiscard]] ImportState next_import_state(bool is_unfinished) const;
  void store_import_state(ImportState state, Store::Write changes = {});
  void discard_unfinished_import();
  // Returns the write that a change to the records up to `sequence` belongs in. That is `now`,
  // unless a reader could see the change before the running import has finished.
  [[nodiscard]] Store::Write& write_for(Sequence sequence, Store::Write& now);
  void replace_kept_attachments(Sequence base, const AttachmentSelector& select,
                                Store::Write& changes) const;
  void check_complete(DurablePosition acknowledged) const;
  [[nodiscard]] std::pair<std::uint64_t, Cursors> stored_cursors() const;
  [[nodiscard]] std::vector<Store::Range> ranges_before(Sequence base) const;
  [[nodiscard]] std::vector<Store::Put> puts_after(Sequence base,
                                                   const std::optional<PackedFrame>& rest) const;
  [[nodiscard]] bool is_split_at(Sequence base, const std::optional<PackedFrame>& rest) const;
  void sync_store(Sequence head);
  void write_cursors(const Cursors& cursors);
  [[nodiscard]] std::optional<std::string> note_at(std::uint64_t key) const;
  void reclaim_history();
  [[nodiscard]] Frame parse_frame(std::uint64_t key, std::string_view value) const;
  [[nodiscard]] AttachmentBlock parse_attachments(std::uint64_t key, std::string_view value) const;
  [[noreturn]] void throw_damaged(std::string_view part, std::uint64_t key,
                                  std::string_view cause) const;
  void write(const Store::Write& changes);
  void run_or_mark_failed(const std::function<void()>& work);

  std::shared_ptr<Store> store_;
  std::string name_;
  Replicator* replicator_ = nullptr;
  std::function<std::string(std::string_view)> attachment_filter_;
  bool is_end_known_ = true;
  ImportState import_;  // as it is stored
  // The store's entries after this record belong to an import that was interrupted, or that another
  // process is running.
  Sequence last_visible_ = Sequence::last;
  // The changes that `Import::finish` will write. It has a value while an Import is running.
  std::optional<Store::Write> deferred_;
  mutable std::mutex catalog_mutex_;
  std::vector<std::string> catalog_;                  // guarded by catalog_mutex_
  std::string base_label_;                            // guarded by catalog_mutex_
  std::uint64_t rewrites_ = 0;                        // guarded by catalog_mutex_
  std::vector<std::weak_ptr<const Sequence>> holds_;  // guarded by catalog_mutex_
  std::atomic<Sequence> base_{};
  std::atomic<Sequence> erased_through_{};
  std::atomic<Sequence> head_{};
  std::atomic<Sequence> packed_{};
  std::atomic<Phase> phase_ = Phase::reading;
  std::mutex write_mutex_;
  std::mutex sync_mutex_;
  DurablePosition durable_;  // guarded by sync_mutex_
};

}  // namespace recount::journal
