#pragma once

// A store for tests that need to control when a sync finishes.

#include <atomic>
#include <memory>

#include <recount/error.hpp>

#include "journal/base/store.hpp"
#include "tests/support/program.hpp"

namespace recount::test {

// A temporary store whose syncs block while `open` is false, and throw while `fails_syncs` is true.
class GatedStore final : public journal::Store {
 public:
  [[nodiscard]] std::optional<Entry> floor(journal::Table table, std::uint64_t key) const override {
    return inner_->floor(table, key);
  }
  void scan(journal::Table table, std::uint64_t key, const Visitor& visit) const override {
    inner_->scan(table, key, visit);
  }
  [[nodiscard]] std::uint64_t size_of(const Range& range) const override {
    return inner_->size_of(range);
  }
  void write(const Write& changes) override { inner_->write(changes); }

  void sync(journal::DurablePosition position) override {
    is_sync_blocked = true;
    eventually([this] { return open.load(); });
    is_sync_blocked = false;
    if (fails_syncs) throw IoError("the disk is on fire");
    synced = position.head;
  }

  // Waits until a thread is inside `sync`. Returns false on a timeout.
  [[nodiscard]] bool wait_until_sync_blocks() const {
    return eventually([this] { return is_sync_blocked.load(); });
  }

  std::atomic<bool> open = true;
  std::atomic<bool> fails_syncs = false;
  std::atomic<bool> is_sync_blocked = false;
  std::atomic<Sequence> synced{};  // the head at the last successful sync

 private:
  std::unique_ptr<Store> inner_ = journal::make_temp_store();
};

}  // namespace recount::test
