#include "engine/core/partition/chunk.hpp"

#include <algorithm>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

namespace recount::core {
namespace {

void add_joins_of(const Record& record, Decoder& decoder, Creation& creation,
                  std::vector<Join>& joins) {
  decoder.reader = journal::ByteReader(record.payload);
  if (record.type == RecordType::create) {
    decoder(creation);
    add_joins(record.sequence, creation.name, joins);
    add_joins(record.sequence, creation.links, joins);
  } else if (record.type == RecordType::link) {
    decoder(creation.links);
    add_joins(record.resource, creation.links, joins);
  }
}

// What a coverage record does to its resource depends on the gaps, so each partition keeps those.
// A key record has no target, so the first partition keeps the idempotency keys.
Incarnation target_of(const Record& record) {
  const bool is_shared = record.type == RecordType::tick || record.type == RecordType::coverage ||
                         (record.type == RecordType::key && record.resource != Incarnation::none);
  return is_shared ? Chunk::every_partition : record.target();
}

}  // namespace

void Chunk::clear() {
  bytes_.clear();
  frames_.clear();
}

void Chunk::add(const journal::Frame& frame) {
  frames_.push_back(
      {frame.first, frame.records, bytes_.size(), frame.events.size(), frame.transitions.size()});
  bytes_.append(frame.events).append(frame.transitions);
}

bool Chunk::is_full(std::uint64_t most_records) const {
  constexpr std::size_t most_bytes = 256U << 10U;
  return bytes_.size() >= most_bytes || record_count() >= most_records;
}

std::uint64_t Chunk::record_count() const {
  return frames_.empty() ? 0
                         : frames_.back().first + frames_.back().records - frames_.front().first;
}

journal::Frame Chunk::view_of(const StoredFrame& frame) const {
  const std::string_view bytes = std::string_view(bytes_).substr(frame.offset);
  return {frame.first, frame.records, bytes.substr(0, frame.event_bytes),
          bytes.substr(frame.event_bytes, frame.transition_bytes)};
}

void Chunk::decode(const Decoding& how) {
  joins.clear();
  checksums.clear();
  recorded = {};
  is_cut_short = false;
  try {
    decode_records(how);
    find_targets();
    if (how.sums_transitions) sum_transitions(how.catalog);
  } catch (const DamageError&) {
    records = {};
    is_cut_short = true;
  }
  std::erase_if(checksums, [this](const FrameChecksum& checksum) {
    return records.empty() || checksum.sequence < records.front().sequence ||
           checksum.sequence > records.back().sequence;
  });
}

void Chunk::decode_records(const Decoding& how) {
  const Sequence first = frames_.front().first;
  if (all_records_.size() < record_count()) {
    all_records_.resize(record_count());
    all_targets_.resize(record_count());
  }
  std::vector<FrameChecksum> of_frame;
  for (const StoredFrame& frame : frames_) {
    read_records(view_of(frame),
                 std::span(all_records_).subspan(frame.first - first, frame.records), of_frame);
    checksums.insert(checksums.end(), of_frame.begin(), of_frame.end());
  }
  records = std::span(all_records_)
                .first(std::min(record_count(), how.last + 1 - first))
                .subspan(std::max(how.first, first) - first);
}

void Chunk::find_targets() {
  Decoder decoder;
  Creation creation;  // reused, so that its strings are allocated once
  Time latest_time = Time::min();
  bool is_any_unknown = false;
  std::size_t count = 0;
  for (const Record& record : records) {
    Incarnation target = record.resource;
    if (record.type != RecordType::event) {
      is_cut_short = record.type == RecordType::ruleset;
      if (is_cut_short) break;
      add_joins_of(record, decoder, creation, joins);
      target = target_of(record);
    }
    all_targets_[count++] = target;
    latest_time = std::max(latest_time, record.stamp.time);
    if (record.stamp.timing == Timing::unknown) is_any_unknown = true;
  }
  records = records.first(count);
  targets = std::span(all_targets_).first(count);
  latest = latest_time;
  has_unknown_time = is_any_unknown;
}

// A frame's transitions can only be read from its first record on.
void Chunk::sum_transitions(const Catalog& catalog) {
  if (records.empty()) return;
  const Sequence first = records.front().sequence;
  const Sequence last = records.back().sequence;
  StringPool strings;
  TransitionSum sum;
  const Record* record = all_records_.data();
  for (const StoredFrame& stored : frames_) {
    const journal::Frame frame = view_of(stored);
    if (frame.first > last) break;
    TransitionReader transitions(frame, catalog, strings);
    for (const Record* end = record + (std::min(frame.last(), last) + 1 - frame.first);
         record != end; ++record) {
      if (record->sequence == first) sum = {};
      transitions.for_each(*record, [&](const Subject& subject, StatusField field, auto value) {
        sum.add(record->sequence, subject, field, value, strings);
      });
    }
  }
  recorded = sum;
}

}  // namespace recount::core
