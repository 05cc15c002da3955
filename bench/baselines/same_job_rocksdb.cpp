#include <array>
#include <atomic>
#include <chrono>
#include <mutex>

#include "bench/baselines/rocks_database.hpp"
#include "bench/baselines/same_job_store.hpp"

namespace recount::bench {
namespace {

// A key for each record. Each sender makes a synced write of its own, and RocksDB's group commit
// lets concurrent writes share a sync.
class SameJobRocksDb final : public SameJobStore {
 public:
  SameJobRocksDb(const std::filesystem::path& folder, TrackedLinks& links)
      : links_(&links), db_(folder, {"default"}) {
    synced_.sync = true;
  }

  // The lock is held until the record is durable, so that a crash cannot keep a link's later record
  // and lose an earlier one. Sends to other links do not wait for it.
  void send(const AddressedEvent& next) override {
    thread_local Encoder record;
    const std::scoped_lock lock(link_mutexes_[next.link % link_mutexes_.size()]);
    const BigEndian key = apply(next, record);
    db_.check(db_->Put(synced_, slice_of(key), std::string_view(record.bytes)));
  }

  void load(std::span<const AddressedEvent> events) override {
    constexpr std::uint32_t many = 10'000;
    Encoder record;
    rocksdb::WriteBatch batch;
    for (const AddressedEvent& next : events) {
      const BigEndian key = apply(next, record);
      db_.check(batch.Put(slice_of(key), std::string_view(record.bytes)));
      if (batch.Count() < many && &next != &events.back()) continue;
      db_.check(db_->Write({}, &batch));
      batch.Clear();
    }
    db_.compact();
  }

  void replay() override {
    Sequence sequence{};
    db_.scan([&](const rocksdb::Iterator& cursor) {
      links_->replay(sequence = sequence + 1, cursor.value().ToStringView());
    });
    links_->finish_replay();
  }

 private:
  // Returns the record's key.
  BigEndian apply(const AddressedEvent& next, Encoder& record) {
    const Sequence sequence{++records_};
    links_->apply(sequence, std::chrono::system_clock::now(), next, record);
    return BigEndian(number(sequence));
  }

  TrackedLinks* links_;
  RocksDatabase db_;
  rocksdb::WriteOptions synced_;
  std::array<std::mutex, 1024> link_mutexes_;
  std::atomic<std::uint64_t> records_ = 0;
};

}  // namespace

std::unique_ptr<SameJobStore> open_same_job_rocksdb(const std::filesystem::path& folder,
                                                    TrackedLinks& links) {
  return std::make_unique<SameJobRocksDb>(folder, links);
}

}  // namespace recount::bench
