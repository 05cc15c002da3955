#include "engine/core/api/entry_reader.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/storage/retention.hpp"

namespace recount::core {

EntryReader::EntryReader(EngineImpl& engine, Sequence after)
    : engine_(&engine),
      catalog_(engine.journal(), engine.rules()),
      cursor_(engine.journal(), catalog_, strings_),
      position_(after) {}

JournalEntry EntryReader::next() {
  constexpr std::size_t most_texts = 10'000;
  if (cursor_.at_end() && strings_.size() > most_texts) strings_ = StringPool();
  return entry_for(advance());
}

std::vector<HistoryEntry> EntryReader::history_of(Incarnation resource, Sequence head) {
  std::vector<HistoryEntry> history;
  PackedStatus sheet;
  SequenceRange life{resource, head};
  if (resource <= engine_->journal().base()) {
    const Resource* kept = base().find(resource);
    if (kept == nullptr) engine_->journal().check_not_pruned(resource - 1);
    sheet = base_->packed_status_of(*kept).copy_to_pool(base_->strings, strings_);
    life.first = base_->head + 1;
  }
  for (const SequenceRange stretch : stretches_about(engine_->journal(), resource, life)) {
    for (skip_to(stretch); position_ < stretch.last;) {
      const Record& record = advance();
      std::erase_if(transitions_, [&](const Transition& transition) {
        return transition.subject.resource != resource;
      });
      if (transitions_.empty() && record.target() != resource) continue;
      for (const Transition& transition : transitions_) {
        if (transition.subject.view == View::derived) sheet.set(transition.field, transition.to);
      }
      const bool is_last = record.type == RecordType::remove && record.resource == resource;
      if (is_last) sheet.states.clear();
      history.push_back({entry_for(record), sheet.status(strings_)});
      if (is_last) return history;
    }
  }
  return history;
}

void EntryReader::skip_to(SequenceRange stretch) {
  cursor_.close();
  frames_.clear();
  position_ = stretch.first - 1;
  wanted_ = stretch.last;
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
  if (frames_.empty()) fetch();
  const Copy& copy = frames_.at(0);
  cursor_.open({copy.first, copy.records, copy.events, copy.transitions});
}

void EntryReader::fetch() {
  constexpr std::size_t enough = 64U << 10U;
  std::size_t held = 0;
  engine_->journal().read(position_ + 1, [&](const journal::Frame& frame) {
    frames_.emplace_back(frame.first, frame.records, std::string(frame.events),
                         std::string(frame.transitions));
    held += sizeof(Copy) + frame.events.size() + frame.transitions.size();
    return held < enough && frame.last() < wanted_;
  });
  catalog_.catch_up(engine_->journal(), engine_->rules());
}

JournalEntry EntryReader::entry_for(const Record& record) {
  JournalEntry entry;
  if (record.type == RecordType::event) {
    const Catalog::Entry& event = catalog_.at(record.catalog_id, Catalog::Category::event);
    if (event.definition != nullptr) {
      entry = {&event.definition->events[event.event], event.version, std::string(record.payload)};
    }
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

Name EntryReader::name_of(Incarnation resource) {
  std::optional<Name> name;
  engine_->read([&](const StateStore& state_store) {
    if (const Resource* found = state_store.find(resource)) name = found->name;
    return Sequence::none;  // a name never changes
  });
  if (name) return std::move(*name);
  try {
    if (!removed_.contains(resource)) remember_creations(resource);
    return removed_[resource];
  } catch (const PrunedError&) {
    if (const Resource* kept = base().find(resource)) return kept->name;
    throw;
  }
}

const StateStore& EntryReader::base() {
  if (!base_ || base_->head < engine_->journal().base())
    base_ = load_base(engine_->journal(), Rules());
  return *base_;
}

void EntryReader::remember_creations(Sequence within) {
  constexpr std::size_t most = 4096;
  if (removed_.size() > most) removed_.clear();
  FrameCursor cursor(engine_->journal());
  cursor.scan(within, [&](const journal::Frame& /*frame*/) {
    for (const Record& record : cursor.records()) {
      if (record.type == RecordType::create)
        removed_[record.sequence] = decode<Creation>(record.payload).name;
    }
    return false;
  });
}

}  // namespace recount::core
