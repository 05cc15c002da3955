#include "engine/core/write/maintenance.hpp"

#include <utility>

#include "engine/core/storage/compactor.hpp"

namespace recount::core {

Maintenance::Maintenance(journal::Journal& journal, std::function<void()> retain,
                         std::function<void(const std::string&)> on_failure)
    : journal_(&journal),
      retain_(std::move(retain)),
      on_failure_(std::move(on_failure)),
      durable_(journal.head()),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

bool Maintenance::has_work() const {
  return !failed_ && (snapshot_ || may_prune_ || needs_compaction(*journal_, durable_));
}

void Maintenance::note(Sequence durable, std::optional<journal::Snapshot> snapshot) {
  const Lock lock(mutex_);
  durable_ = durable;
  if (snapshot) snapshot_ = std::move(snapshot);
  if (!busy_ && has_work()) changed_.notify_all();
}

void Maintenance::catch_up() {
  Lock lock(mutex_);
  changed_.wait(lock, [this] { return !busy_ && !has_work(); });
}

void Maintenance::serve(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return has_work(); }) && !stop.stop_requested()) {
    const std::optional<journal::Snapshot> snapshot = std::exchange(snapshot_, std::nullopt);
    const Sequence durable = durable_;
    const bool packs = !snapshot && needs_compaction(*journal_, durable);
    if (!packs) may_prune_ = snapshot.has_value();
    bool failed = false;
    busy_ = true;
    lock.unlock();
    try {
      if (snapshot) journal_->put_snapshot(*snapshot);
      if (packs) compact_next(*journal_, durable);
      if (!snapshot && !packs) retain_();
    } catch (const std::exception& error) {
      failed = true;
      on_failure_(error.what());
    }
    lock.lock();
    busy_ = false;
    failed_ = failed;
    changed_.notify_all();
  }
}

}  // namespace recount::core
