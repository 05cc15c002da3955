#include "engine/core/storage/index.hpp"

#include <algorithm>
#include <utility>

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <recount/detail/codec.hpp>

#include "engine/core/model/annotations.hpp"
#include "engine/core/storage/frame_cursor.hpp"

namespace recount::core {
namespace {

using journal::ByteReader;

// A decoded index entry. `resources` is still encoded, as ascending deltas, and is valid only while
// the entry is being visited.
struct IndexEntry {
  SequenceRange range;
  Time last_time{};
  std::string_view resources;

  [[nodiscard]] bool contains_any(std::span<const Incarnation> sorted) const {
    ByteReader reader(resources);
    std::uint64_t reached = 0;
    for (const Incarnation resource : sorted) {
      while (reached < number(resource) && !reader.rest().empty()) reached += reader.varint();
      if (reached <= number(resource)) return reached == number(resource);
    }
    return false;
  }
};

// Visits index entries, starting with the entry of the frame that holds `from`. If `from` is not
// packed yet, it starts with the last entry.
void read_entries(const journal::Journal& journal, Sequence from,
                  const std::function<bool(const IndexEntry&)>& visit) {
  journal.read_index(from, [&](Sequence first, std::string_view bytes) {
    try {
      ByteReader reader(bytes);
      const SequenceRange range{first, first + (reader.varint() - 1)};
      const Time last_time(Duration(reader.signed_varint()));
      return visit({range, last_time, reader.rest()});
    } catch (const DamageError& error) {
      throw_damaged(journal, first, error);
    }
  });
}

// Returns the records of the frame that holds `sequence`. Do not use their payloads, which point
// into a frame that has been released.
std::vector<Record> records_of_frame_holding(const journal::Journal& journal, Sequence sequence) {
  FrameCursor cursor(journal);
  cursor.scan(sequence, [](const journal::Frame& /*frame*/) { return false; });
  return cursor.take_records();
}

// Returns the range and the last time of the frame that holds `sequence`. It uses the index if the
// frame has an entry, and otherwise decodes the frame. `resources` is left empty.
IndexEntry entry_of_frame_holding(const journal::Journal& journal, Sequence sequence) {
  IndexEntry found;
  read_entries(journal, sequence, [&](const IndexEntry& entry) {
    found = {entry.range, entry.last_time};
    return false;
  });
  if (found.range.first <= sequence && sequence <= found.range.last) return found;
  const std::vector<Record> records = records_of_frame_holding(journal, sequence);
  return {{records.front().sequence, records.back().sequence}, records.back().stamp.time};
}

}  // namespace

void IndexBuilder::add(const Record& record, std::span<const Transition> transitions) {
  ++records_;
  last_time_ = record.stamp.time;
  resources_.push_back(record.target());
  for (const Transition& transition : transitions) {
    if (transition.subject.resource != resources_.back())
      resources_.push_back(transition.subject.resource);
  }
  if (record.annotations.empty()) return;
  const Annotations annotations = Annotations::decode(record.annotations);
  for (const SilentChange& change : annotations.silent_changes)
    resources_.push_back(change.resource);
  if (annotations.down_until) resources_.push_back(any_resource);
}

std::string IndexBuilder::take() {
  std::vector<Incarnation> resources = std::exchange(resources_, {});
  boost::sort::spreadsort::integer_sort(
      resources.begin(), resources.end(),
      [](Incarnation resource, unsigned shift) { return number(resource) >> shift; });
  std::string bytes;
  journal::put_varint(bytes, std::exchange(records_, 0));
  journal::put_signed(bytes, last_time_.time_since_epoch().count());
  for (Incarnation previous{}; const Incarnation resource : resources) {
    if (resource != previous)
      journal::put_varint(bytes, resource - std::exchange(previous, resource));
  }
  return bytes;
}

void for_each_record(const journal::Journal& journal,
                     const std::function<void(const Record&)>& visit) {
  const Sequence base = journal.base();
  FrameCursor cursor(journal);
  cursor.scan(base + 1, [&](const journal::Frame& /*frame*/) {
    for (const Record& record : cursor.records()) {
      if (record.sequence > base) visit(record);
    }
    return true;
  });
}

std::vector<SequenceRange> ranges_for_resources(const journal::Journal& journal,
                                                std::span<const Incarnation> resources,
                                                SequenceRange within) {
  const Sequence head = within.last;
  std::vector<SequenceRange> ranges;
  Sequence unread = within.first;
  read_entries(journal, unread, [&](const IndexEntry& entry) {
    const auto [first, last] = entry.range;
    // If an index entry is missing, stop using the index, and return all the remaining records.
    if (first > unread) return false;
    if (last >= unread && unread <= head && entry.contains_any(resources))
      ranges.emplace_back(unread, std::min(last, head));
    unread = std::max(unread, last + 1);
    return unread <= head;
  });
  if (unread <= head) ranges.emplace_back(unread, head);
  return ranges;
}

Stamp stamp_of(const journal::Journal& journal, Sequence sequence) {
  if (const journal::Base base = journal.base_with_label(); sequence == base.sequence)
    return decode<Stamp>(base.label);
  const std::vector<Record> records = records_of_frame_holding(journal, sequence);
  return records.at(sequence - records.at(0).sequence).stamp;
}

Sequence last_record_at_or_before(const journal::Journal& journal, Time time) {
  const Sequence head = journal.head();
  // Binary search over frames. Every record up to `reached` is at or before `time`. The frame that
  // starts at `beyond` ends after `time`.
  Sequence reached = journal.base();
  if (reached != Sequence::none && time < stamp_of(journal, reached).time) return Sequence::none;
  Sequence beyond = head + 1;
  while (reached + 1 < beyond) {
    const IndexEntry frame = entry_of_frame_holding(journal, reached + (beyond - reached) / 2);
    if (frame.last_time <= time) {
      reached = frame.range.last;
    } else {
      beyond = frame.range.first;
    }
  }
  if (reached >= head) return head;
  for (const Record& record : records_of_frame_holding(journal, reached + 1)) {
    if (record.stamp.time <= time) reached = std::max(reached, record.sequence);
  }
  return std::min(reached, head);
}

}  // namespace recount::core
