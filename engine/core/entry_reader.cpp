#include "engine/core/entry_reader.hpp"

#include <algorithm>
#include <utility>

namespace recount::core {
namespace {

Incarnation addressee(const Record& record) {
  return record.type == RecordType::create ? record.sequence : record.resource;
}

}  // namespace

EntryReader::EntryReader(Live& live, Sequence after)
    : live_(&live), catalog_(live.journal(), live.rules()), position_(after) {}

JournalEntry EntryReader::next() { return entry_for(advance()); }

std::vector<HistoryEntry> EntryReader::history_of(Incarnation resource, Sequence head) {
  std::vector<HistoryEntry> history;
  Status status;
  while (position_ < head && (history.empty() || !status.states.empty())) {
    const Record& record = advance();
    std::erase_if(transitions_, [&](const Transition& transition) {
      return transition.subject.resource != resource;
    });
    if (transitions_.empty() && addressee(record) != resource) continue;
    for (const Transition& transition : transitions_) {
      if (transition.subject.view == View::derived) patch(status, transition);
    }
    std::ranges::sort(status.conditions, {}, &Condition::type);
    if (record.type == RecordType::remove && record.resource == resource) status.states.clear();
    history.push_back({entry_for(record), status});
  }
  return history;
}

const Record& EntryReader::advance() {
  for (;;) {
    if (next_record_ == records_.size()) open_next_frame();
    const Record& record = records_[next_record_];
    try {
      reader_->read(record, transitions_);
    } catch (const DamageError& error) {
      throw_damaged(live_->journal(), record.sequence, error);
    }
    ++next_record_;
    if (record.sequence <= position_) continue;
    position_ = record.sequence;
    return record;
  }
}

void EntryReader::open_next_frame() {
  if (reader_) frames_.pop_front();
  reader_.reset();
  if (frames_.empty()) fetch();
  const Copy& copy = frames_.at(0);
  const journal::Frame frame{copy.first, copy.records, copy.events, copy.transitions};
  std::vector<Record> records;
  try {
    read_records(frame, records);
  } catch (const DamageError& error) {
    throw_damaged(live_->journal(), frame.first, error);
  }
  records_ = std::move(records);
  next_record_ = 0;
  reader_.emplace(frame, catalog_);
}

void EntryReader::fetch() {
  constexpr std::size_t enough = 64U << 10U;
  std::size_t held = 0;
  live_->journal().read(position_ + 1, [&](const journal::Frame& frame) {
    frames_.emplace_back(frame.first, frame.records, std::string(frame.events),
                         std::string(frame.transitions));
    held += sizeof(Copy) + frame.events.size() + frame.transitions.size();
    return held < enough;
  });
  catalog_.catch_up(live_->journal(), live_->rules());
}

JournalEntry EntryReader::entry_for(const Record& record) {
  JournalEntry entry;
  if (record.type == RecordType::event) {
    const Catalog::Entry& event = catalog_.at(record.declared, Catalog::Sort::event);
    if (event.definition != nullptr) {
      entry = {&event.definition->events[event.event], event.version, std::string(record.payload)};
    }
    entry.event = event.name;
  }
  entry.sequence = record.sequence;
  entry.time = record.stamp.time;
  entry.type = record.type;
  entry.incarnation = addressee(record);
  if (entry.incarnation != Incarnation::none) entry.name = name_of(entry.incarnation);
  Incarnation named = entry.incarnation;
  Name name = entry.name;
  for (const auto& [subject, aspect, key, from, to] : transitions_) {
    if (subject.view != View::derived) continue;
    if (std::exchange(named, subject.resource) != subject.resource) name = name_of(named);
    entry.changes.push_back({.name = name,
                             .incarnation = subject.resource,
                             .field = field_name(aspect, key),
                             .value = readable(aspect, key, to),
                             .timer = std::string(subject.cause.timer),
                             .child = subject.cause.child});
  }
  if (record.type == RecordType::tick && !entry.changes.empty())
    entry.event = entry.changes.front().timer;
  return entry;
}

Name EntryReader::name_of(Incarnation resource) {
  std::optional<Name> name;
  live_->read([&](const World& world) {
    if (const Resource* found = world.find(resource)) name = found->name;
    return Sequence::none;  // a name never changes
  });
  if (name) return std::move(*name);
  if (!removed_.contains(resource)) remember_creations(resource);
  return removed_[resource];
}

void EntryReader::remember_creations(Sequence within) {
  constexpr std::size_t most = 4096;
  if (removed_.size() > most) removed_.clear();
  live_->journal().read(within, [&](const journal::Frame& frame) {
    std::vector<Record> records;
    read_records(frame, records);
    for (const Record& record : records) {
      if (record.type == RecordType::create)
        removed_[record.sequence] = decode<Creation>(record.payload).name;
    }
    return false;
  });
}

}  // namespace recount::core
