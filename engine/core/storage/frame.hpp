#pragma once

// Encodes and decodes the two parts of a frame: the records, which the code calls `events`, and
// the transitions. See docs/journal-format.md. To read stored frames, use FrameCursor.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/byte_writer.hpp>
#include <recount/detail/bytes.hpp>

#include "engine/core/model/record.hpp"
#include "engine/core/model/transition.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// A status field, together with its new value or the way in which that value is stored. Many
// transitions share a pattern, so a frame writes each pattern once, and then refers to the pattern
// by its position.
struct Pattern {
  // These numbers are stored. `none` means that the field becomes absent, `fixed` is an enum value,
  // and `now` is the record's time. A `number` is stored after each use of the pattern.
  enum class Form : std::uint8_t { none, fixed, text, state, number, now };

  StatusField field;
  Form form{};
  std::int64_t value = absent;  // unused if the form is `number` or `now`

  bool operator==(const Pattern&) const = default;
};

// The checksum of one machine's resources just after a record. See state/data_checksum.hpp.
struct FrameChecksum {
  Sequence sequence{};
  CatalogId machine{};
  // Unknown if the checksum covered a resource that has been forgotten, or if a restore has cut off
  // the rest of the commit.
  std::optional<std::uint32_t> value;
};

// Removes the checksums of one record from the start of a list that is not empty, and returns them.
inline std::span<const FrameChecksum> take_checksums_of_first_record(
    std::span<const FrameChecksum>& checksums) {
  std::size_t count = 1;
  while (count < checksums.size() && checksums[count].sequence == checksums[0].sequence) ++count;
  return std::exchange(checksums, checksums.subspan(count)).first(count);
}

// A writer stores the checksums that have changed at the end of each commit, and within a commit
// after at most this many records.
inline constexpr std::uint64_t records_between_checksums = 1024;

// Encodes records and their transitions into one frame. It is not thread-safe.
class FrameBuilder {
 public:
  // A position in the frame, which `roll_back_to` can return to.
  struct Mark {
    std::uint64_t records = 0;
    std::size_t events = 0;
    std::size_t transitions = 0;
    std::size_t patterns = 0;
    std::size_t checksums = 0;
    Stamp stamp;
    std::pair<std::size_t, std::size_t> annotations;
  };

  // Both arguments must outlive the builder. The builder adds the names of states and timers to
  // `catalog` when it first meets them.
  FrameBuilder(Catalog& catalog, const StringPool& strings)
      : catalog_(&catalog), strings_(&strings) {}

  void add(const Record& record, std::span<const Transition> transitions);
  // Adds a checksum of the state after the record that was added last.
  void add_checksum(CatalogId machine, std::optional<std::uint32_t> value) {
    checksums_.push_back({Sequence{commit_.records}, machine, value});
  }
  // Adds an attachment. `sequence` must be the sequence of the record that was added last.
  void attach(Sequence sequence, std::string bytes);

  [[nodiscard]] std::uint64_t records() const { return commit_.records; }
  [[nodiscard]] std::size_t size_in_bytes() const {
    return events_.size() + transitions_.size() + attachment_bytes_;
  }
  [[nodiscard]] Mark mark() const;
  [[nodiscard]] std::span<const FrameChecksum> checksums_since(const Mark& mark) const {
    return std::span(checksums_).subspan(mark.checksums);
  }
  // Removes the records that were added after `mark` was taken. Those records must have no
  // attachments.
  void roll_back_to(const Mark& mark);
  // Returns the frame, and leaves the builder empty.
  [[nodiscard]] journal::Commit take();

 private:
  struct PatternHash {
    std::size_t operator()(const Pattern& pattern) const;
  };

  void put_record(const Record& record);
  void put_prefixes(const Record& record);
  void put_subject(const Subject& previous, const Subject& subject);
  void put_pattern(const Pattern& pattern);

  Catalog* catalog_;
  const StringPool* strings_;
  journal::Commit commit_;  // `take` fills in its events and transitions
  journal::ByteWriter events_;
  journal::ByteWriter transitions_;
  std::vector<FrameChecksum> checksums_;  // their sequences count from 1 within the frame
  Stamp stamp_;
  // The offset in `events_` and the size of the last annotations that were written in full.
  std::pair<std::size_t, std::size_t> annotations_;
  std::size_t attachment_bytes_ = 0;
  boost::unordered_flat_map<Pattern, std::uint64_t, PatternHash> patterns_;
};

// Replaces `records`, which must have the frame's size, and `checksums` with those of the frame.
// The payloads point into the frame's bytes. Throws DamageError.
void read_records(const journal::Frame& frame, std::span<Record> records,
                  std::vector<FrameChecksum>& checksums);

// Whether the first record of a frame with these events continues a batch.
[[nodiscard]] bool starts_inside_batch(std::string_view events);

// Decodes a frame's transitions. Call `read` or `match` once for each record, in order, starting
// with the frame's first record. The frame's bytes, the catalog and the string pool must outlive
// the reader. Both functions throw DamageError.
class TransitionReader {
 public:
  TransitionReader(const journal::Frame& frame, const Catalog& catalog, StringPool& strings)
      : reader_(frame.transitions), catalog_(&catalog), strings_(&strings) {}

  // Replaces `transitions` with the recorded transitions of `record`.
  void read(const Record& record, std::vector<Transition>& transitions);

  // Calls `visit(subject, field, new value)` for each recorded transition of `record`.
  [[gnu::always_inline]] void for_each(const Record& record, auto visit) {
    Subject subject{.resource = record.target(), .stamp = record.stamp};
    journal::ByteReader reader = reader_;  // a copy, which stays in registers
    for (std::size_t remaining = reader.size(); remaining > 0; --remaining) {
      const Pattern& pattern = next_pattern(reader, subject);
      visit(subject, pattern.field, read_value(reader, pattern, record));
    }
    reader_ = reader;
  }

  // Returns true if the recorded transitions of `record` equal `transitions`, in the same order.
  // Causes and old values are not compared. It is faster than `read`, because it builds no list.
  // After it has returned false, the reader must not be used again.
  [[nodiscard]] bool match(const Record& record, std::span<const Transition> transitions);

  // The number that starts each encoded transition. A number from `first_pattern` upwards refers to
  // a pattern that the frame has already defined.
  enum Token : std::uint8_t { new_subject, new_pattern, first_pattern };

 private:
  // The slow path works on copies, so that the caller's reader and subject need no address.
  [[gnu::always_inline]] const Pattern& next_pattern(journal::ByteReader& reader,
                                                     Subject& subject) {
    const std::uint64_t token = reader.varint();
    if (token - first_pattern < pattern_count_) [[likely]]
      return patterns_[token - first_pattern];
    Subject changed = subject;
    reader_ = reader;
    const Pattern& pattern = read_subject_and_pattern(token, changed);
    reader = reader_;
    subject = changed;
    return pattern;
  }

  [[gnu::always_inline]] static std::int64_t read_value(journal::ByteReader& reader,
                                                        const Pattern& pattern,
                                                        const Record& record) {
    if (pattern.form < Pattern::Form::number) [[likely]]
      return pattern.value;
    return pattern.form == Pattern::Form::number ? reader.signed_varint()
                                                 : record.stamp.time.time_since_epoch().count();
  }

  const Pattern& read_subject_and_pattern(std::uint64_t token, Subject& subject);
  void read_subject(Subject& subject);
  const Pattern& read_pattern(std::uint64_t token);
  StringId read_catalog_name(Catalog::Category category);

  journal::ByteReader reader_;
  const Catalog* catalog_;
  StringPool* strings_;
  std::vector<Pattern> patterns_;
  std::size_t pattern_count_ = 0;  // the size of `patterns_`, without a division
};

// This runs for every record of a replay, so it keeps the reader and the subject in registers.
[[gnu::always_inline]] inline bool TransitionReader::match(
    const Record& record, std::span<const Transition> transitions) {
  journal::ByteReader reader = reader_;
  if (reader.varint() != transitions.size()) [[unlikely]]
    return false;
  Subject subject{.resource = record.target()};
  for (const Transition& transition : transitions) {
    const Pattern& pattern = next_pattern(reader, subject);
    if (pattern.field != transition.field || subject.resource != transition.subject.resource ||
        subject.view != transition.subject.view ||
        read_value(reader, pattern, record) != transition.to) [[unlikely]]
      return false;
  }
  reader_ = reader;
  return true;
}

}  // namespace recount::core
