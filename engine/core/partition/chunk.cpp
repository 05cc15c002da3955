#include "engine/core/partition/chunk.hpp"

#include <algorithm>

#include "engine/core/storage/frame_cursor.hpp"

namespace recount::core {

void Chunk::clear() {
  bytes_.clear();
  frames_.clear();
  records.clear();
  targets.clear();
  joins.clear();
  checksums.clear();
  recorded = {};
  latest = Time::min();
  has_unknown_time = is_cut_short = false;
}

void Chunk::add(const journal::Frame& frame) {
  frames_.push_back({frame.first, frame.records, frame.events.size(), frame.transitions.size()});
  bytes_.append(frame.events).append(frame.transitions);
}

bool Chunk::is_full(std::uint64_t most_records) const {
  constexpr std::size_t most_bytes = 256U << 10U;
  return bytes_.size() >= most_bytes ||
         (!frames_.empty() &&
          frames_.back().first + frames_.back().records - frames_.front().first >= most_records);
}

void Chunk::decode(const Decoding& how) try { decode_frames(how); } catch (const DamageError&) {
  clear();
  is_cut_short = true;
}

void Chunk::decode_frames(const Decoding& how) {
  StringPool strings;
  Decoder decoder;
  FrameCursor cursor(how.journal, how.catalog, strings);
  journal::ByteReader stored(bytes_);
  for (const auto& [first, count, event_bytes, transition_bytes] : frames_) {
    const journal::Frame frame{first, count, stored.take(event_bytes),
                               stored.take(transition_bytes)};
    cursor.open(frame);
    const std::span<const Record> all =
        cursor.records().first(std::min(how.last, frame.last()) + 1 - first);
    const auto begin = std::ranges::lower_bound(all, how.first, {}, &Record::sequence);
    const auto end = std::ranges::find(begin, all.end(), RecordType::ruleset, &Record::type);
    add_records({begin, end}, decoder);
    is_cut_short = end != all.end();
    for (const FrameChecksum& checksum : cursor.checksums()) {
      if (begin != end && checksum.sequence >= begin->sequence &&
          checksum.sequence <= records.back().sequence)
        checksums.push_back(checksum);
    }
    if (how.sums_transitions) {
      TransitionReader& transitions = cursor.transition_reader();
      for (const Record& record : std::span(all.begin(), begin))
        transitions.for_each(record, [](auto&&... /*unused*/) {});
      TransitionSum sum;
      for (const Record& record : std::span(begin, end)) {
        transitions.for_each(record, [&](const Subject& subject, StatusField field, auto value) {
          sum.add(record.sequence, subject, field, value, strings);
        });
      }
      recorded += sum;
    }
    if (is_cut_short) return;
  }
}

void Chunk::add_records(std::span<const Record> decoded, Decoder& decoder) {
  records.insert(records.end(), decoded.begin(), decoded.end());
  for (const Record& record : decoded) {
    targets.push_back(record.type == RecordType::event ? record.resource
                                                       : add_other_record(record, decoder));
    latest = std::max(latest, record.stamp.time);
    has_unknown_time = has_unknown_time || record.stamp.timing == Timing::unknown;
  }
}

// Adds the joins of a record that is not an event, and returns its target.
Incarnation Chunk::add_other_record(const Record& record, Decoder& decoder) {
  decoder.reader = journal::ByteReader(record.payload);
  if (record.type == RecordType::create) {
    decoder(creation_);
    add_joins(record.sequence, creation_.name, joins);
    add_joins(record.sequence, creation_.links, joins);
  } else if (record.type == RecordType::link) {
    decoder(creation_.links);
    add_joins(record.resource, creation_.links, joins);
  }
  // What a coverage record does to its resource depends on the gaps, so each partition keeps them.
  // The first partition keeps the idempotency keys, whose records have no target.
  const bool is_shared = record.type == RecordType::coverage ||
                         (record.type == RecordType::key && record.resource != Incarnation::none);
  return is_shared ? every_partition : record.target();
}

}  // namespace recount::core
