#pragma once

// Tells a resource whose creation was rolled back from a later resource with the same incarnation.
// See detail::Ref.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <vector>

#include <recount/detail/resource_ref.hpp>

namespace recount::core {

// Remembers where rollbacks have freed incarnations, so that it can give the epoch of any resource
// that was really created, even a removed one. That takes 16 bytes for each rollback that undoes a
// creation. Any thread may call the const functions. The others need the engine's lock.
class HandleEpochs {
 public:
  // Returns the epoch of the new resource.
  [[nodiscard]] std::uint32_t on_create(Incarnation created) {
    last_created_ = created;
    return current_;
  }

  // `head` is the last record that the rollback has kept.
  void on_roll_back(Sequence head) {
    if (last_created_ <= head) return;
    const std::scoped_lock lock(mutex_);
    while (!starts_.empty() && starts_.back().after >= head) starts_.pop_back();
    starts_.push_back({.after = head, .epoch = ++current_});
    // An enclosing batch may still roll back further, and must then move the epoch's start.
    last_created_ = head;
  }

  [[nodiscard]] std::uint32_t epoch_of(Incarnation incarnation) const {
    const std::scoped_lock lock(mutex_);
    const auto next = std::ranges::lower_bound(starts_, incarnation, {}, &Start::after);
    return next == starts_.begin() ? first_epoch : std::prev(next)->epoch;
  }

  [[nodiscard]] bool was_rolled_back(const detail::Ref& ref) const {
    return ref.handle_epoch != 0 && ref.handle_epoch != epoch_of(ref.incarnation);
  }

 private:
  // The resources that were created after a record have this epoch, up to the next Start.
  struct Start {
    Sequence after{};
    std::uint32_t epoch = 0;
  };
  static constexpr std::uint32_t first_epoch = 1;

  std::uint32_t current_ = first_epoch;
  Incarnation last_created_{};
  mutable std::mutex mutex_;
  std::vector<Start> starts_;  // In ascending order. Guarded by `mutex_`.
};

}  // namespace recount::core
