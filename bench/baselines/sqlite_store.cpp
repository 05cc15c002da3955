#include <sqlite3.h>

#include <chrono>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "bench/baselines/event_store.hpp"

namespace recount::bench {
namespace {

class SqliteStore final : public EventStore {
 public:
  explicit SqliteStore(const std::filesystem::path& folder) : file_(folder / "events.db") {
    std::filesystem::create_directories(folder);
    sqlite3* opened = nullptr;
    const int result =
        sqlite3_open_v2(file_.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(opened);
    check(result);
    execute(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "PRAGMA wal_autocheckpoint = 10000; PRAGMA cache_size = -262144;"
        "PRAGMA mmap_size = 1073741824;"
        "CREATE TABLE IF NOT EXISTS events (sequence INTEGER PRIMARY KEY, time INTEGER,"
        "  resource INTEGER, type INTEGER, payload BLOB)");
    execute(make_index);
    insert_ = prepare("INSERT INTO events (time, resource, type, payload) VALUES (?, ?, ?, ?)");
  }

  void append(std::span<const AddressedEvent> events) override {
    const std::int64_t now = std::chrono::system_clock::now().time_since_epoch().count();
    sqlite3_stmt* insert = insert_.get();
    execute("BEGIN");
    for (const auto& [link, event] : events) {
      encoder_.bytes.clear();
      std::visit(std::ref(encoder_), event);
      sqlite3_bind_int64(insert, 1, now);
      sqlite3_bind_int64(insert, 2, link);
      sqlite3_bind_int64(insert, 3, static_cast<std::int64_t>(event.index()));
      sqlite3_bind_blob64(insert, 4, encoder_.bytes.data(), encoder_.bytes.size(), SQLITE_STATIC);
      sqlite3_step(insert);
      check(sqlite3_reset(insert));
    }
    execute("COMMIT");
  }

  void load(std::span<const AddressedEvent> events) override {
    execute("DROP INDEX by_resource");
    append(events);
    execute(make_index);
  }

  void replay(BareLinks& links) override {
    const Statement select =
        prepare("SELECT resource, type, payload FROM events ORDER BY sequence");
    sqlite3_stmt* row = select.get();
    while (sqlite3_step(row) == SQLITE_ROW) {
      const auto* payload = static_cast<const char*>(sqlite3_column_blob(row, 2));
      links.step_stored(static_cast<LinkNumber>(sqlite3_column_int64(row, 0)),
                        static_cast<std::size_t>(sqlite3_column_int(row, 1)),
                        {payload, static_cast<std::size_t>(sqlite3_column_bytes(row, 2))});
    }
    check(sqlite3_reset(row));
  }

 private:
  struct Close {
    void operator()(sqlite3* db) const { sqlite3_close(db); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Close>;

  static constexpr const char* make_index =
      "CREATE INDEX IF NOT EXISTS by_resource ON events (resource)";

  void check(int result) const {
    if (result != SQLITE_OK) throw IoError(file_.string() + ": " + sqlite3_errmsg(db_.get()));
  }
  void execute(const char* sql) { check(sqlite3_exec(db_.get(), sql, nullptr, nullptr, nullptr)); }
  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(db_.get(), sql, -1, &statement, nullptr));
    return Statement(statement);
  }

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, Close> db_;
  Statement insert_;
  Encoder encoder_;
};

}  // namespace

std::unique_ptr<EventStore> open_sqlite(const std::filesystem::path& folder) {
  return std::make_unique<SqliteStore>(folder);
}

}  // namespace recount::bench
