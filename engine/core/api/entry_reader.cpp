#include "engine/core/api/entry_reader.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/retention.hpp"

namespace recount::core {
namespace {

void set_derived_fields(PackedStatus& status, const std::vector<Transition>& transitions) {
  for (const Transition& transition : transitions) {
    if (transition.subject.view == View::derived) status.set(transition.field, transition.to);
  }
}

}  // namespace

EntryReader::EntryReader(EngineImpl& engine, Sequence after)
    : engine_(&engine),
      catalog_(read_catalog(engine.journal(), engine.rules())),
      cursor_(engine.journal(), catalog_, strings_),
      position_(after),
      rewrites_(engine.journal().rewrites()) {}

JournalEntry EntryReader::next() {
  constexpr std::size_t max_strings = 10'000;
  // Bound the pool's memory. It can be reset only between frames, because the patterns of an open
  // frame refer to its strings.
  if (cursor_.at_end() && strings_.size() > max_strings) strings_ = StringPool();
  const Sequence before = position_;
  // What has been read ahead may have been forgotten since.
  if (const std::uint64_t now = engine_->journal().rewrites();
      std::exchange(rewrites_, now) != now) {
    skip_to({before + 1, read_limit_});
    name_cache_.clear();
    base_.reset();
  }
  try {
    const Record& record = advance();
    const Annotations annotations = Annotations::decode(record.annotations);
    JournalEntry entry = entry_for(record, annotations);
    entry.changed = changed_by(record, entry, annotations);
    entry.ends_batch = !is_followed_in_batch();
    return entry;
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
  detail::KnownNames known{
      .earlier_states = std::make_shared<detail::KnownNames::States>(catalog_.state_names())};
  if (resource <= engine_->journal().base()) {
    const Resource* in_base = base().find(resource);
    if (in_base == nullptr) engine_->journal().check_not_pruned(resource - 1);
    packed = base_->packed_status_of(*in_base).copy_to_pool(base_->strings, strings_);
    lifetime.first = base_->head + 1;
    known.machine = engine_->rules().find(base_->pool_of(*in_base).name());
  }
  for (const SequenceRange range :
       ranges_for_resources(engine_->journal(), {&resource, 1}, lifetime)) {
    for (skip_to(range); position_ < range.last;) {
      const Record& record = advance();
      std::erase_if(transitions_, [&](const Transition& transition) {
        return transition.subject.resource != resource;
      });
      Annotations annotations = Annotations::decode(record.annotations);
      std::erase_if(annotations.silent_changes,
                    [&](const SilentChange& change) { return change.resource != resource; });
      if (transitions_.empty() && annotations.silent_changes.empty() && record.target() != resource)
        continue;
      if (record.sequence == resource) known.machine = machine_of(record);
      set_derived_fields(packed, transitions_);
      const bool is_removal = record.type == RecordType::remove && record.resource == resource;
      if (is_removal) packed.states.clear();
      HistoryEntry& entry =
          history.emplace_back(entry_for(record, annotations), packed.status(strings_));
      entry.status.known_names = known;
      entry.ends_batch = !is_followed_in_batch();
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

// Only a packed frame can end inside a batch, but a frame does not say how it was made.
bool EntryReader::is_followed_in_batch() {
  const std::span<const Record> records = cursor_.records();
  if (position_ < records.back().sequence)
    return records[position_ + 1 - records.front().sequence].continues_batch;
  if (frames_.size() > 1) return starts_inside_batch(frames_[1].events);
  bool is_followed = false;
  if (position_ < engine_->journal().packed() && position_ >= engine_->journal().base()) {
    engine_->journal().read(position_ + 1, [&](const journal::Frame& frame) {
      is_followed = frame.first == position_ + 1 && starts_inside_batch(frame.events);
      return false;
    });
  }
  return is_followed;
}

const Definition* EntryReader::machine_of(const Record& record) const {
  return catalog_.at(record.catalog_id, Catalog::Category::machine).definition;
}

std::vector<JournalEntry::Resource> EntryReader::changed_by(const Record& record,
                                                            const JournalEntry& entry,
                                                            const Annotations& annotations) {
  std::vector<JournalEntry::Resource> changed;
  if (record.type == RecordType::ruleset) {
    Replay recorded(engine_->journal(), Rules());
    recorded.seek(record.sequence);
    for (const Resource* resource : recorded.state_store().sorted_by_incarnation())
      changed.push_back({resource->name, resource->incarnation});
    return changed;
  }
  if (record.type == RecordType::forget) {
    for (const Incarnation resource : decode<std::vector<Incarnation>>(record.payload))
      changed.push_back({.incarnation = resource});
  }
  if (entry.incarnation != Incarnation::none) changed.push_back({entry.name, entry.incarnation});
  for (const JournalEntry::Transition& transition : entry.transitions) {
    if (changed.empty() || changed.back().incarnation != transition.incarnation)
      changed.push_back({transition.name, transition.incarnation});
  }
  for (const SilentChange& change : annotations.silent_changes)
    changed.push_back({name_of(change.resource), change.resource});
  std::ranges::sort(changed, {}, &JournalEntry::Resource::incarnation);
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  return changed;
}

// A link record that lacks the annotation is of release 1.0, or of an import.
std::vector<Link> EntryReader::read_links_before(const Record& record) {
  const journal::Journal& journal = engine_->journal();
  std::vector<Link> links;
  SequenceRange earlier{record.resource, record.sequence - 1};
  if (record.resource <= journal.base()) {
    if (const Resource* in_base = base().find(record.resource)) links = in_base->links();
    earlier.first = base().head + 1;
  }
  FrameCursor cursor(journal);
  for (const SequenceRange range : ranges_for_resources(journal, {&record.resource, 1}, earlier)) {
    cursor.scan(range.first, [&](const journal::Frame& frame) {
      for (const Record& other : cursor.records()) {
        if (other.target() != record.resource || other.sequence > range.last) continue;
        if (other.type == RecordType::create) links = decode<Creation>(other.payload).links;
        if (other.type == RecordType::link) links = decode<std::vector<Link>>(other.payload);
      }
      return frame.last() < range.last;
    });
  }
  return links;
}

void EntryReader::add_link_changes(const Record& record, const Annotations& annotations,
                                   JournalEntry& entry) {
  const auto list_missing = [this](const std::vector<Link>& links, const std::vector<Link>& from) {
    std::vector<JournalEntry::Resource> missing;
    for (const Link& link : links) {
      if (std::ranges::count(from, link) > 0) continue;
      missing.push_back({link.name, link.parent});
      try {
        if (link.parent != Incarnation::none) missing.back().name = name_of(link.parent);
      } catch (const PrunedError&) {  // NOLINT(bugprone-empty-catch): its name has been pruned
      }
    }
    return missing;
  };
  const auto after = decode<std::vector<Link>>(record.payload);
  const std::vector<Link> before =
      annotations.earlier_links ? *annotations.earlier_links : read_links_before(record);
  entry.linked = list_missing(after, before);
  entry.unlinked = list_missing(before, after);
}

JournalEntry EntryReader::entry_for(const Record& record, const Annotations& annotations) {
  JournalEntry entry;
  if (record.type == RecordType::event) {
    const Catalog::Entry& event = catalog_.at(record.catalog_id, Catalog::Category::event);
    if (event.type != nullptr) entry = {event.type, event.version, std::string(record.payload)};
    entry.event = event.name;
  }
  entry.sequence = record.sequence;
  entry.time = record.stamp.time;
  entry.type = record.type;
  entry.actor = annotations.by.actor;
  entry.trace = annotations.by.trace;
  if (record.type == RecordType::link) add_link_changes(record, annotations, entry);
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
  if (record.type != RecordType::tick) return entry;
  if (!entry.transitions.empty()) entry.event = entry.transitions.front().timer;
  for (const SilentChange& change : annotations.silent_changes) {
    if (change.timer && entry.event.empty())
      entry.event = catalog_.at(*change.timer, Catalog::Category::timer).name;
  }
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
