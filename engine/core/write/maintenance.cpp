#include "engine/core/write/maintenance.hpp"

#include <memory>
#include <utility>

#include "engine/core/storage/compactor.hpp"

namespace recount::core {

Maintenance::Maintenance(journal::Journal& journal, Jobs jobs,
                         std::function<void(const std::string&)> on_failure)
    : journal_(&journal),
      jobs_(std::move(jobs)),
      on_failure_(std::move(on_failure)),
      durable_(journal.head()),
      thread_([this](const std::stop_token& stop) { run_thread(stop); }) {}

bool Maintenance::has_work() const {
  return !failed_ &&
         (!snapshots_.empty() || prune_pending_ || needs_compaction(*journal_, durable_));
}

void Maintenance::on_commit(Sequence durable, std::optional<FrozenSnapshot> snapshot) {
  const Lock lock(mutex_);
  durable_ = durable;
  while (snapshot && !snapshots_.empty() &&
         (snapshots_.back().snapshot.is_temporary || !snapshot->snapshot.is_temporary)) {
    if (const Sequence replaced = snapshots_.back().snapshot.replaces; replaced != Sequence::none)
      snapshot->snapshot.replaces = replaced;
    snapshots_.pop_back();
  }
  if (snapshot) snapshots_.push_back(std::move(*snapshot));
  if (!is_working_ && has_work()) changed_.notify_all();
}

void Maintenance::wait_until_idle() {
  Lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_working_ && !has_work(); });
}

void Maintenance::run_exclusively(const std::function<void()>& work) {
  Lock lock(mutex_);
  ++waiting_for_turn_;
  changed_.wait(lock, [this] { return !is_working_ && (snapshots_.empty() || failed_); });
  --waiting_for_turn_;
  is_working_ = true;
  lock.unlock();
  const auto end_turn = [](Maintenance* self) {
    const Lock ending(self->mutex_);
    self->is_working_ = false;
    self->changed_.notify_all();
  };
  const std::unique_ptr<Maintenance, decltype(end_turn)> turn(this, end_turn);
  work();
}

void Maintenance::run_thread(const std::stop_token& stop) {
  const auto may_work = [this] {
    return !is_working_ && has_work() && (waiting_for_turn_ == 0 || !snapshots_.empty());
  };
  Lock lock(mutex_);
  while (changed_.wait(lock, stop, may_work) && !stop.stop_requested()) {
    std::optional<FrozenSnapshot> snapshot;
    if (!snapshots_.empty()) {
      snapshot = std::move(snapshots_.front());
      snapshots_.pop_front();
    }
    const Sequence durable = durable_;
    const bool compacts = !snapshot && needs_compaction(*journal_, durable);
    if (!compacts) prune_pending_ = snapshot.has_value();
    bool failed = false;
    is_working_ = true;
    lock.unlock();
    try {
      if (snapshot) jobs_.encode(*snapshot);
      if (snapshot) journal_->put_snapshot(snapshot->snapshot);
      if (compacts) compact_next(*journal_, durable);
      if (!snapshot && !compacts) jobs_.prune();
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
