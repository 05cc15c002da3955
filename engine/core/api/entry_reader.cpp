#include "engine/core/api/entry_reader.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/retention.hpp"

namespace recount::core {

EntryReader::EntryReader(EngineImpl& engine, Sequence after)
    : engine_(&engine),
      catalog_(read_catalog(engine.journal(), engine.rules())),
      cursor_(engine.journal(), catalog_, strings_),
      position_(after) {}

JournalEntry EntryReader::next() {
  constexpr std::size_t max_strings = 10'000;
  // Bound the pool's memory. It can be reset only between frames, because the patterns of an open
  // frame refer to its strings.
  if (cursor_.at_end() && strings_.size() > max_strings) strings_ = StringPool();
  const Sequence before = position_;
  try {
    return entry_for(advance());
  } catch (...) {
    // The cursor may have stopped inside a record, so the next call starts from the frame again.
    skip_to({before + 1, read_limit_});
    throw;
  }
}

std::vector<HistoryEntry> EntryReader::history_of(Incarnation resource, Sequence head) {
  std::vector<HistoryEntry> history;
  PackedStatus packed;
  SequenceRange lifetime{resource, head};
  if (resource <= engine_->journal().base()) {
    const Resource* in_base = base().find(resource);
    if (in_base == nullptr) engine_->journal().check_not_pruned(resource - 1);
    packed = base_->packed_status_of(*in_base).copy_to_pool(base_->strings, strings_);
    lifetime.first = base_->head + 1;
  }
  for (const SequenceRange range : ranges_for_resource(engine_->journal(), resource, lifetime)) {
    for (skip_to(range); position_ < range.last;) {
      const Record& record = advance();
      std::erase_if(transitions_, [&](const Transition& transition) {
        return transition.subject.resource != resource;
      });
      if (transitions_.empty() && record.target() != resource) continue;
      for (const Transition& transition : transitions_) {
        if (transition.subject.view == View::derived) packed.set(transition.field, transition.to);
      }
      const bool is_removal = record.type == RecordType::remove && record.resource == resource;
      if (is_removal) packed.states.clear();
      history.push_back({entry_for(record), packed.status(strings_)});
      if (is_removal) return history;
    }
  }
  return history;
}

void EntryReader::skip_to(SequenceRange range) {
  cursor_.close();
  frames_.clear();
  position_ = range.first - 1;
  read_limit_ = range.last;
}

const Record& EntryReader::advance() {
  for (;;) {
    if (cursor_.at_end()) open_next_frame();
    const Record& record = cursor_.next(transitions_);
    if (record.sequence <= position_) continue;
    position_ = record.sequence;
    return record;
  }
}

void EntryReader::open_next_frame() {
  if (cursor_.is_open()) frames_.pop_front();
  cursor_.close();
  if (frames_.empty()) read_ahead();
  const BufferedFrame& frame = frames_.at(0);
  cursor_.open({frame.first, frame.records, frame.events, frame.transitions});
}

void EntryReader::read_ahead() {
  constexpr std::size_t read_ahead_bytes = 64U << 10U;
  std::size_t buffered_bytes = 0;
  engine_->journal().read(position_ + 1, [&](const journal::Frame& frame) {
    frames_.emplace_back(frame.first, frame.records, std::string(frame.events),
                         std::string(frame.transitions));
    buffered_bytes += sizeof(BufferedFrame) + frame.events.size() + frame.transitions.size();
    return buffered_bytes < read_ahead_bytes && frame.last() < read_limit_;
  });
  refresh_catalog(catalog_, engine_->journal(), engine_->rules());
}

JournalEntry EntryReader::entry_for(const Record& record) {
  JournalEntry entry;
  if (record.type == RecordType::event) {
    const Catalog::Entry& event = catalog_.at(record.catalog_id, Catalog::Category::event);
    if (event.type != nullptr) entry = {event.type, event.version, std::string(record.payload)};
    entry.event = event.name;
  }
  entry.sequence = record.sequence;
  entry.time = record.stamp.time;
  entry.type = record.type;
  entry.incarnation = record.target();
  if (entry.incarnation != Incarnation::none) entry.name = name_of(entry.incarnation);
  Incarnation named = entry.incarnation;
  Name name = entry.name;
  for (const auto& [subject, field, from, to] : transitions_) {
    if (subject.view != View::derived) continue;
    if (std::exchange(named, subject.resource) != subject.resource) name = name_of(named);
    entry.transitions.push_back({.name = name,
                                 .incarnation = subject.resource,
                                 .field = field_name(field, strings_),
                                 .value = display_value(field, to, strings_),
                                 .timer = std::string(strings_[subject.cause.timer]),
                                 .child = subject.cause.child});
  }
  if (record.type == RecordType::tick && !entry.transitions.empty())
    entry.event = entry.transitions.front().timer;
  return entry;
}

// Looks for the name in the engine's state. If the resource has been removed, it reads the create
// record instead, or the base snapshot if that record has been pruned.
Name EntryReader::name_of(Incarnation resource) {
  std::optional<Name> name;
  engine_->read([&](const StateStore& state_store) {
    if (const Resource* found = state_store.find(resource)) name = found->name;
    return Sequence::none;  // a name never changes, so there is no commit to wait for
  });
  if (name) return std::move(*name);
  try {
    if (!name_cache_.contains(resource)) cache_names_from_frame(resource);
    return name_cache_[resource];
  } catch (const PrunedError&) {
    if (const Resource* in_base = base().find(resource)) return in_base->name;
    throw;
  }
}

const StateStore& EntryReader::base() {
  if (!base_ || base_->head < engine_->journal().base())
    base_ = load_base(engine_->journal(), Rules());
  return *base_;
}

// Caches the name of every resource that is created in the frame that holds `sequence`.
void EntryReader::cache_names_from_frame(Sequence sequence) {
  constexpr std::size_t max_cached_names = 4096;
  if (name_cache_.size() > max_cached_names) name_cache_.clear();
  FrameCursor cursor(engine_->journal());
  cursor.scan(sequence, [&](const journal::Frame& /*frame*/) {
    for (const Record& record : cursor.records()) {
      if (record.type == RecordType::create)
        name_cache_[record.sequence] = decode<Creation>(record.payload).name;
    }
    return false;
  });
}

}  // namespace recount::core
