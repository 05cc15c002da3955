#pragma once

// The bytes of a frame's two parts: see docs/journal-format.md.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/error.hpp>
#include <recount/journal/bytes.hpp>
#include <recount/journal/journal.hpp>

#include "engine/core/record.hpp"
#include "engine/core/transition.hpp"

namespace recount::core {

class FrameBuilder {
 public:
  struct Mark {
    std::uint64_t records = 0;
    std::size_t events = 0;
    std::size_t transitions = 0;
    std::size_t texts = 0;
    Time time{};
  };

  void add(const Record& record, std::span<const Transition> transitions, Catalog& catalog);
  // To the record that was added last.
  void attach(Sequence sequence, std::string bytes);

  [[nodiscard]] std::uint64_t records() const { return commit_.records; }
  [[nodiscard]] std::size_t size_in_bytes() const {
    return commit_.events.size() + commit_.transitions.size() + attached_;
  }
  [[nodiscard]] Mark mark() const;
  // Drops the records that were added since, which must have no attachments.
  void cut_at(const Mark& mark);
  // Leaves the builder empty.
  [[nodiscard]] journal::Commit take();

 private:
  void put_subject(Incarnation addressed, const Subject& subject, Catalog& catalog);
  void put_text(const std::string& text);

  journal::Commit commit_;
  Time time_{};
  std::size_t attached_ = 0;
  boost::unordered_flat_map<std::string, std::uint64_t> texts_;
};

// Replaces `records` with the frame's. Their payloads point into it. Throws DamageError.
void read_records(const journal::Frame& frame, std::vector<Record>& records);

// Adds the journal and the record to what the two readers here, or a decoder, threw.
[[noreturn]] void throw_damaged(const journal::Journal& journal, Sequence at,
                                const DamageError& error);

// Reads a frame's transitions, a record at a time and from its first. Throws DamageError.
class TransitionReader {
 public:
  TransitionReader(const journal::Frame& frame, const Catalog& catalog)
      : reader_(frame.transitions), catalog_(&catalog) {}

  void read(const Record& record, std::vector<Transition>& transitions);

 private:
  Subject read_subject(const Record& record);
  std::string_view read_text();
  std::string_view read_declared(Catalog::Sort sort);

  journal::ByteReader reader_;
  const Catalog* catalog_;
  std::vector<std::string_view> texts_;
};

}  // namespace recount::core
