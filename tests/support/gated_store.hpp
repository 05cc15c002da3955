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

  void sync(journal::Progress progress) override {
    holding = true;
    eventually([this] { return open.load(); });
    holding = false;
    if (fails_syncs) throw IoError("the disk is on fire");
    synced = progress.head;
  }

  [[nodiscard]] bool wait_until_sync_blocks() const {
    return eventually([this] { return holding.load(); });
  }

  std::atomic<bool> open = true;
  std::atomic<bool> fails_syncs = false;
  std::atomic<bool> holding = false;
  std::atomic<Sequence> synced{};

 private:
  std::unique_ptr<Store> inner_ = journal::make_temp_store();
};

}  // namespace recount::test
