#include <recount/subscription.hpp>

#include <fmt/core.h>

#include "engine/core/api/entry_reader.hpp"

namespace recount {

Subscription::Subscription(core::EngineImpl& impl, Sequence after)
    : impl_(&impl), reader_(std::make_unique<core::EntryReader>(impl, after)) {}

Subscription::Subscription(Subscription&& other) noexcept = default;
Subscription& Subscription::operator=(Subscription&& other) noexcept = default;
Subscription::~Subscription() = default;

Sequence Subscription::position() const { return reader_->position(); }

std::optional<JournalEntry> Subscription::next(Duration timeout, const std::stop_token& stop) {
  impl_->forbid_in_batch("next");
  if (stop.stop_requested() || !impl_->group_commit().wait_for_record_after(
                                   position(), core::deadline_after(timeout), stop)) {
    return std::nullopt;
  }
  return reader_->next();
}

void Subscription::acknowledge() {
  if (cursor_.empty()) throw UsageError("this subscription has no cursor; subscribe by name");
  impl_->forbid_in_batch("acknowledge");
  const auto lock = impl_->lock_cursors();
  journal::Journal& journal = impl_->journal();
  const journal::Cursors all = journal.cursors();
  const auto saved = all.find(cursor_);
  if (saved == all.end()) {
    throw UsageError(
        fmt::format("{}: the cursor \"{}\" has been dropped; subscribe again to create it",
                    journal.name(), cursor_));
  }
  if (saved->second != acknowledged_) {
    throw UsageError(fmt::format(
        "{}: another subscription has moved the cursor \"{}\" from record {} to {}; give each "
        "subscriber a name of its own, or subscribe again to resume from there",
        journal.name(), cursor_, number(acknowledged_), number(saved->second)));
  }
  journal.put_cursor(cursor_, position());
  acknowledged_ = position();
}

}  // namespace recount
