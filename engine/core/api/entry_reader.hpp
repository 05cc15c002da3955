#pragma once

// Reads a running engine's journal on behalf of subscriptions and Handle::history.

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/journal_entry.hpp>

#include "engine/core/model/annotations.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/write/engine_impl.hpp"

namespace recount::core {

// Converts stored records into the JournalEntry values that a host sees. It uses the recorded
// transitions, so it runs no machine, and it buffers only a few frames at a time. One thread at a
// time may use a reader. The reader takes the engine's lock only to look up a resource's name.
class EntryReader {
 public:
  // Starts reading after the record `after`. The engine must outlive the reader.
  EntryReader(EngineImpl& engine, Sequence after);
  EntryReader(const EntryReader&) = delete;
  EntryReader& operator=(const EntryReader&) = delete;

  // The last record that was read.
  [[nodiscard]] Sequence position() const { return position_; }
  // Returns the entry of the next record. The journal must have a durable record after `position`.
  // If it throws, the next call tries the same record.
  [[nodiscard]] JournalEntry next();
  // Returns an entry for each record that addresses or changes the resource, with the resource's
  // status after that record. Starts at the resource's creation, or at the base if the creation has
  // been pruned. Ends at the resource's removal, or at `head`.
  [[nodiscard]] std::vector<HistoryEntry> history_of(Incarnation resource, Sequence head);

 private:
  // A copy of a frame, which stays valid after Journal::read has returned.
  struct BufferedFrame {
    Sequence first{};
    std::uint64_t records = 0;
    std::string events;
    std::string transitions;
  };

  // Returns the record after `position_`, and puts that record's transitions in `transitions_`.
  const Record& advance();
  void open_next_frame();
  void read_ahead();
  void skip_to(SequenceRange range);
  [[nodiscard]] bool is_followed_in_batch();
  [[nodiscard]] JournalEntry entry_for(const Record& record, const Annotations& annotations);
  [[nodiscard]] std::vector<JournalEntry::Resource> changed_by(const Record& record,
                                                               const JournalEntry& entry,
                                                               const Annotations& annotations);
  void add_link_changes(const Record& record, const Annotations& annotations, JournalEntry& entry);
  [[nodiscard]] std::vector<Link> read_links_before(const Record& record);
  [[nodiscard]] const Definition* machine_of(const Record& record) const;
  [[nodiscard]] Name name_of(Incarnation resource);
  void cache_names_from_frame(Sequence sequence);
  [[nodiscard]] const StateStore& base();

  EngineImpl* engine_;
  Catalog catalog_;
  StringPool strings_;
  FrameCursor cursor_;
  Sequence position_;
  std::uint64_t rewrites_;  // those of the journal when the frames and the names were read
  Sequence read_limit_ = Sequence::last;  // read_ahead stops at this record
  std::deque<BufferedFrame> frames_;      // if the cursor is open, it is on the front frame
  std::vector<Transition> transitions_;
  std::map<Incarnation, Name> name_cache_;  // used for resources that have been removed
  std::optional<StateStore> base_;          // the base snapshot, loaded on first use
};

}  // namespace recount::core
