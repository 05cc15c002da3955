#include <recount/subscription.hpp>

#include "engine/core/api/entry_reader.hpp"

namespace recount {

Subscription::Subscription(core::EngineImpl& live, Sequence after)
    : live_(&live), reader_(std::make_unique<core::EntryReader>(live, after)) {}

Subscription::Subscription(Subscription&& other) noexcept = default;
Subscription& Subscription::operator=(Subscription&& other) noexcept = default;
Subscription::~Subscription() = default;

Sequence Subscription::position() const { return reader_->position(); }

std::optional<JournalEntry> Subscription::next(Duration timeout, const std::stop_token& stop) {
  live_->forbid_in_batch("next");
  if (stop.stop_requested() ||
      !live_->committer().await_news(position(), core::deadline_after(timeout), stop)) {
    return std::nullopt;
  }
  return reader_->next();
}

void Subscription::acknowledge() {
  if (cursor_.empty()) throw UsageError("this subscription has no cursor; subscribe by name");
  live_->forbid_in_batch("acknowledge");
  live_->journal().put_cursor(cursor_, position());
}

}  // namespace recount
