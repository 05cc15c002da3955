#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/journal_entry.hpp>

#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/write/engine_impl.hpp"

namespace recount::core {

// Turns a live journal's records into entries for a host, from what was recorded. It runs no
// machine, and holds only a few frames.
class EntryReader {
 public:
  EntryReader(EngineImpl& engine, Sequence after);
  EntryReader(const EntryReader&) = delete;
  EntryReader& operator=(const EntryReader&) = delete;

  [[nodiscard]] Sequence position() const { return position_; }
  // There must be a durable record beyond `position`.
  [[nodiscard]] JournalEntry next();
  // Reads from its creation, or the base, to its removal or else to `head`.
  [[nodiscard]] std::vector<HistoryEntry> history_of(Incarnation resource, Sequence head);

 private:
  struct BufferedFrame {
    Sequence first{};
    std::uint64_t records = 0;
    std::string events;
    std::string transitions;
  };

  // Leaves its transitions in `transitions_`.
  const Record& advance();
  void open_next_frame();
  void read_ahead();
  void skip_to(SequenceRange range);
  [[nodiscard]] JournalEntry entry_for(const Record& record);
  [[nodiscard]] Name name_of(Incarnation resource);
  void cache_names_from_frame(Sequence sequence);
  [[nodiscard]] const StateStore& base();

  EngineImpl* engine_;
  Catalog catalog_;
  StringPool strings_;
  FrameCursor cursor_;
  Sequence position_;
  Sequence read_limit_ = Sequence::last;  // there is no need to fetch beyond it
  std::deque<BufferedFrame> frames_;      // the first is open, if the cursor is open
  std::vector<Transition> transitions_;
  std::map<Incarnation, Name> name_cache_;  // some that were asked for lately
  std::optional<StateStore> base_;          // once it has been needed
};

}  // namespace recount::core
