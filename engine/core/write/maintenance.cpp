#include "engine/core/write/maintenance.hpp"

#include <utility>

#include "engine/core/storage/compactor.hpp"

namespace recount::core {

Maintenance::Maintenance(journal::Journal& journal, std::function<void()> prune,
                         std::function<void(const std::string&)> on_failure)
    : journal_(&journal),
      prune_(std::move(prune)),
      on_failure_(std::move(on_failure)),
      durable_(journal.head()),
      thread_([this](const std::stop_token& stop) { run_thread(stop); }) {}

bool Maintenance::has_work() const {
  return !failed_ && (snapshot_ || prune_pending_ || needs_compaction(*journal_, durable_));
}

void Maintenance::on_commit(Sequence durable, std::optional<journal::Snapshot> snapshot) {
  const Lock lock(mutex_);
  durable_ = durable;
  if (snapshot && snapshot_ && snapshot_->replaces != Sequence::none)
    snapshot->replaces = snapshot_->replaces;
  if (snapshot) snapshot_ = std::move(snapshot);
  if (!is_working_ && has_work()) changed_.notify_all();
}

void Maintenance::wait_until_idle() {
  Lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_working_ && !has_work(); });
}

void Maintenance::run_thread(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return has_work(); }) && !stop.stop_requested()) {
    const std::optional<journal::Snapshot> snapshot = std::exchange(snapshot_, std::nullopt);
    const Sequence durable = durable_;
    const bool compacts = !snapshot && needs_compaction(*journal_, durable);
    if (!compacts) prune_pending_ = snapshot.has_value();
    bool failed = false;
    is_working_ = true;
    lock.unlock();
    try {
      if (snapshot) journal_->put_snapshot(*snapshot);
      if (compacts) compact_next(*journal_, durable);
      if (!snapshot && !compacts) prune_();
    } catch (const std::exception& error) {
      failed = true;
      on_failure_(error.what());
    }
    lock.lock();
    is_working_ = false;
    failed_ = failed;
    changed_.notify_all();
  }
}

}  // namespace recount::core
