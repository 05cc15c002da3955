#pragma once

#include <atomic>
#include <memory>

#include <recount/error.hpp>

#include "journal/base/store.hpp"
#include "tests/support/program.hpp"

namespace recount::test {

// A store in memory whose syncs can be held up, or made to fail.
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

  [[nodiscard]] bool wait_until_sync_blocks() const {
    return eventually([this] { return is_sync_blocked.load(); });
  }

  std::atomic<bool> open = true;
  std::atomic<bool> fails_syncs = false;
  std::atomic<bool> is_sync_blocked = false;
  std::atomic<Sequence> synced{};

 private:
  std::unique_ptr<Store> inner_ = journal::make_temp_store();
};

}  // namespace recount::test
