#pragma once

// The bytes of a frame's two parts: see docs/journal-format.md.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/bytes.hpp>

#include "engine/core/model/record.hpp"
#include "engine/core/model/transition.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// What many transitions of a frame have in common, and is spelled out only for the first.
struct Pattern {
  enum class Form : std::uint8_t { none, fixed, text, state, number, now };

  StatusField field;
  Form form{};
  std::int64_t value = absent;  // unless it is a number that follows, or the record's time

  bool operator==(const Pattern&) const = default;
};

class FrameBuilder {
 public:
  struct Mark {
    std::uint64_t records = 0;
    std::size_t events = 0;
    std::size_t transitions = 0;
    std::size_t patterns = 0;
    Stamp stamp;
  };

  // Both must outlive it.
  FrameBuilder(Catalog& catalog, const StringPool& strings)
      : catalog_(&catalog), strings_(&strings) {}

  void add(const Record& record, std::span<const Transition> transitions);
  // To the record that was added last.
  void attach(Sequence sequence, std::string bytes);

  [[nodiscard]] std::uint64_t records() const { return commit_.records; }
  [[nodiscard]] std::size_t size_in_bytes() const {
    return commit_.events.size() + commit_.transitions.size() + attachment_bytes_;
  }
  [[nodiscard]] Mark mark() const;
  // Drops the records that were added since, which must have no attachments.
  void roll_back_to(const Mark& mark);
  // Leaves the builder empty.
  [[nodiscard]] journal::Commit take();

 private:
  struct PatternHash {
    std::size_t operator()(const Pattern& pattern) const;
  };

  void put_event(const Record& record);
  void put_subject(const Subject& previous, const Subject& subject);
  void put_pattern(const Pattern& pattern);

  Catalog* catalog_;
  const StringPool* strings_;
  journal::Commit commit_;
  Stamp stamp_;
  std::size_t attachment_bytes_ = 0;
  boost::unordered_flat_map<Pattern, std::uint64_t, PatternHash> patterns_;
};

// Replaces `records` with the frame's. Their payloads point into it. Throws DamageError.
void read_records(const journal::Frame& frame, std::vector<Record>& records);

// Reads a frame's transitions, a record at a time and from its first. Throws DamageError.
class TransitionReader {
 public:
  TransitionReader(const journal::Frame& frame, const Catalog& catalog, StringPool& strings)
      : reader_(frame.transitions), catalog_(&catalog), strings_(&strings) {}

  void read(const Record& record, std::vector<Transition>& transitions);

  // Whether the record's are these, in this order. If not, it can read no further.
  [[nodiscard, gnu::always_inline]] bool match(const Record& record,
                                               std::span<const Transition> transitions) {
    if (reader_.varint() != transitions.size()) return false;
    Subject subject{.resource = record.target()};
    for (const Transition& transition : transitions) {
      const Pattern& pattern = next_pattern(subject);
      if (pattern.field != transition.field || read_value(pattern, record) != transition.to ||
          subject.resource != transition.subject.resource ||
          subject.view != transition.subject.view) {
        return false;
      }
    }
    return true;
  }

  // What may stand in place of a pattern's position.
  enum Token : std::uint8_t { new_subject, new_pattern, first_pattern };

 private:
  const Pattern& next_pattern(Subject& subject) {
    std::uint64_t token = reader_.varint();
    if (token == new_subject) {
      read_subject(subject);
      token = reader_.varint();
    }
    return token - first_pattern < patterns_.size() ? patterns_[token - first_pattern]
                                                    : read_pattern(token);
  }

  std::int64_t read_value(const Pattern& pattern, const Record& record) {
    if (pattern.form == Pattern::Form::number) return reader_.signed_varint();
    return pattern.form == Pattern::Form::now ? record.stamp.time.time_since_epoch().count()
                                              : pattern.value;
  }

  void read_subject(Subject& subject);
  const Pattern& read_pattern(std::uint64_t token);
  StringId read_catalog_name(Catalog::Category category);

  journal::ByteReader reader_;
  const Catalog* catalog_;
  StringPool* strings_;
  std::vector<Pattern> patterns_;
};

}  // namespace recount::core
