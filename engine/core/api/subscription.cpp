#include <recount/subscription.hpp>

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
  impl_->journal().put_cursor(cursor_, position());
}

}  // namespace recount
