#include "engine/core/storage/frame_cursor.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace recount::core {
namespace {

// A DamageError whose message already names the journal and the record.
class LocatedDamageError : public DamageError {
 public:
  using DamageError::DamageError;
};

}  // namespace

void throw_damaged(const journal::Journal& journal, Sequence at, const DamageError& error) {
  if (dynamic_cast<const LocatedDamageError*>(&error) != nullptr)
    throw LocatedDamageError(error.what());
  throw LocatedDamageError(
      fmt::format("{}: damaged: record {}: {}", journal.name(), number(at), error.what()));
}

void FrameCursor::open(const journal::Frame& frame) {
  close();
  try {
    records_.resize(frame.records);
    read_records(frame, records_, checksums_);
  } catch (const DamageError& error) {
    throw_damaged(*journal_, frame.first, error);
  }
  if (catalog_ != nullptr) transitions_.emplace(frame, *catalog_, *strings_);
  is_open_ = true;
}

void FrameCursor::close() {
  is_open_ = false;
  next_ = 0;
  transitions_.reset();
}

std::vector<Record> FrameCursor::take_records() {
  close();
  return std::exchange(records_, {});
}

std::span<const FrameChecksum> FrameCursor::checksums_at(Sequence sequence) const {
  const auto found = std::ranges::equal_range(checksums_, sequence, {}, &FrameChecksum::sequence);
  return {found.begin(), found.end()};
}

const Record& FrameCursor::next(std::vector<Transition>& transitions) {
  const Record& record = records_[next_];
  try {
    transition_reader().read(record, transitions);
  } catch (const DamageError& error) {
    throw_damaged(*journal_, record.sequence, error);
  }
  ++next_;
  return record;
}

}  // namespace recount::core
