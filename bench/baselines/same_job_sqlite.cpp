#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "bench/baselines/same_job_store.hpp"
#include "bench/baselines/sqlite_database.hpp"

namespace recount::bench {
namespace {

// A row for each record. A sender that finds no transaction in progress commits every record that
// is waiting, so concurrent senders share a transaction and its sync.
class SameJobSqlite final : public SameJobStore {
 public:
  SameJobSqlite(const std::filesystem::path& folder, TrackedLinks& links)
      : links_(&links), db_(folder) {
    db_.execute("PRAGMA synchronous = FULL");
    if (is_new()) create_table();
    begin_ = db_.prepare("BEGIN");
    insert_ = db_.prepare("INSERT INTO records (record) VALUES (?)");
    commit_ = db_.prepare("COMMIT");
  }

  void send(const AddressedEvent& next) override {
    std::unique_lock lock(mutex_);
    const Sequence sequence = apply(next);
    journal::put_bytes(waiting_, record_.bytes);
    committed_.wait(lock, [&] { return durable_ >= sequence || !is_committing_; });
    if (durable_ < sequence && !failure_) return commit_waiting(lock);
    if (failure_) std::rethrow_exception(failure_);
  }

  void load(std::span<const AddressedEvent> events) override {
    db_.execute(begin_);
    for (const AddressedEvent& next : events) {
      apply(next);
      insert(record_.bytes);
    }
    db_.execute(commit_);
    db_.execute("VACUUM");
  }

  void replay() override {
    const auto select = db_.prepare("SELECT record FROM records ORDER BY sequence");
    sqlite3_stmt* row = select.get();
    for (Sequence sequence{1}; sqlite3_step(row) == SQLITE_ROW; sequence = sequence + 1) {
      sqlite3_value* record = sqlite3_column_value(row, 0);
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(record));
      links_->replay(sequence, {bytes, static_cast<std::size_t>(sqlite3_value_bytes(record))});
    }
    db_.check(sqlite3_reset(row));
    links_->finish_replay();
  }

 private:
  [[nodiscard]] bool is_new() {
    return sqlite3_step(db_.prepare("SELECT 1 FROM sqlite_schema").get()) == SQLITE_DONE;
  }

  // SQLite writes over its log again after each checkpoint, and a sync is much quicker then than
  // while the log grows. The padding brings the log to its full size, as in a host that has run for
  // a while.
  void create_table() {
    db_.execute(
        "CREATE TABLE records (sequence INTEGER PRIMARY KEY, record BLOB);"
        "CREATE TABLE padding AS SELECT zeroblob(4200000); DROP TABLE padding;"
        "PRAGMA wal_checkpoint");
  }

  // Leaves the record in `record_`.
  Sequence apply(const AddressedEvent& next) {
    links_->apply(head_ + 1, std::chrono::system_clock::now(), next, record_);
    return head_ = head_ + 1;
  }

  void insert(std::string_view record) {
    sqlite3_bind_blob64(insert_.get(), 1, record.data(), record.size(), SQLITE_STATIC);
    db_.execute(insert_);
  }

  // Other senders go on adding records while this one waits for the disk.
  void commit_waiting(std::unique_lock<std::mutex>& lock) {
    const Sequence head = head_;
    is_committing_ = true;
    committing_.clear();
    committing_.swap(waiting_);
    lock.unlock();
    std::exception_ptr failure;
    try {
      db_.execute(begin_);
      for (journal::ByteReader records(committing_); !records.rest().empty();)
        insert(records.bytes());
      db_.execute(commit_);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    lock.lock();
    is_committing_ = false;
    failure_ = failure;
    if (!failure) durable_ = head;
    lock.unlock();
    committed_.notify_all();
    if (failure) std::rethrow_exception(failure);
  }

  TrackedLinks* links_;
  // Only the sender that is committing uses the database and `committing_`.
  SqliteDatabase db_;
  SqliteDatabase::Statement begin_;
  SqliteDatabase::Statement insert_;
  SqliteDatabase::Statement commit_;
  std::string committing_;

  std::mutex mutex_;  // Guards the links, and the members below.
  std::condition_variable committed_;
  Encoder record_;
  std::string waiting_;  // the records for the next transaction, each after its length
  Sequence head_{};
  Sequence durable_{};
  bool is_committing_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<SameJobStore> open_same_job_sqlite(const std::filesystem::path& folder,
                                                   TrackedLinks& links) {
  return std::make_unique<SameJobSqlite>(folder, links);
}

}  // namespace recount::bench
