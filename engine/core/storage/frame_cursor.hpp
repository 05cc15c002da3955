#pragma once

// Reads a journal's frames and decodes them into records and transitions. All code that reports
// damage to a frame goes through FrameCursor, so that it is reported in the same way everywhere.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <recount/error.hpp>

#include "engine/core/storage/frame.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Throws a DamageError that adds the journal's name and the record `at` to the message of `error`.
// If `error` already came from this function, it is thrown again unchanged.
[[noreturn]] void throw_damaged(const journal::Journal& journal, Sequence at,
                                const DamageError& error);

// Holds one decoded frame at a time, and a position among that frame's records. The cursor does not
// copy the frame: each record's payload points into the frame's bytes. One thread at a time may use
// a cursor.
class FrameCursor {
 public:
  // A cursor that decodes only records. It cannot be used for `next` or `transition_reader`. The
  // journal must outlive the cursor.
  explicit FrameCursor(const journal::Journal& journal) : journal_(&journal) {}
  // A cursor that also decodes transitions. It looks up names in `catalog`, and interns text in
  // `strings`. All three arguments must outlive the cursor.
  FrameCursor(const journal::Journal& journal, const Catalog& catalog, StringPool& strings)
      : journal_(&journal), catalog_(&catalog), strings_(&strings) {}

  // Opens each frame in turn, starting with the frame that holds the record `from`, and calls
  // `visit(frame)`. Stops at the head, or when `visit` returns false. A frame's bytes are valid
  // only during its visit. If `visit` throws a DamageError, the error is reported at the frame's
  // first record. Also throws whatever Journal::read throws.
  void scan(Sequence from, auto visit) {
    scan(from, visit, [](const journal::Frame& frame) { return frame.first; });
  }
  // The same, except that a DamageError from `visit` is reported at the record `locate(frame)`.
  void scan(Sequence from, auto visit, auto locate) {
    journal_->read(from, [&](const journal::Frame& frame) -> bool {
      open(frame);
      try {
        return visit(frame);
      } catch (const DamageError& error) {
        throw_damaged(*journal_, locate(frame), error);
      }
    });
  }

  // Decodes the frame's records, and moves to the first record. The frame's bytes must stay valid
  // while the cursor is used on them. Throws DamageError, and leaves the cursor closed.
  void open(const journal::Frame& frame);
  void close();
  [[nodiscard]] bool is_open() const { return is_open_; }

  // All records of the open frame, whatever the cursor's position.
  [[nodiscard]] std::span<const Record> records() const { return records_; }
  // The checksums of the open frame, in order, and those among them that follow one record.
  [[nodiscard]] std::span<const FrameChecksum> checksums() const { return checksums_; }
  [[nodiscard]] std::span<const FrameChecksum> checksums_at(Sequence sequence) const;
  // Moves the records out of the cursor, and closes the cursor.
  [[nodiscard]] std::vector<Record> take_records();

  // True if no frame is open, or if `next` has returned every record of the open frame.
  [[nodiscard]] bool at_end() const { return !is_open_ || next_ == records_.size(); }
  // Returns the next record, and replaces `transitions` with that record's recorded transitions.
  // `at_end` must be false. Throws DamageError.
  const Record& next(std::vector<Transition>& transitions);

  // The open frame's transitions, for a caller that skips them or compares them in place. Use the
  // reader only during a `scan`, and do not mix it with calls to `next` on the same frame.
  [[nodiscard]] TransitionReader& transition_reader() { return transitions_.value(); }

 private:
  const journal::Journal* journal_;
  const Catalog* catalog_ = nullptr;
  StringPool* strings_ = nullptr;
  bool is_open_ = false;
  std::vector<Record> records_;  // reused for each frame, to avoid allocating and clearing it
  std::vector<FrameChecksum> checksums_;
  std::size_t next_ = 0;
  std::optional<TransitionReader> transitions_;
};

}  // namespace recount::core
