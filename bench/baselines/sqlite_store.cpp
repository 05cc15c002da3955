#include <chrono>

#include <recount/detail/codec.hpp>

#include "bench/baselines/event_store.hpp"
#include "bench/baselines/sqlite_database.hpp"

namespace recount::bench {
namespace {

class SqliteStore final : public EventStore {
 public:
  explicit SqliteStore(const std::filesystem::path& folder) : db_(folder) {
    db_.execute(
        "PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 10000;"
        "CREATE TABLE IF NOT EXISTS events (sequence INTEGER PRIMARY KEY, time INTEGER,"
        "  resource INTEGER, type INTEGER, payload BLOB)");
    db_.execute(make_index);
    insert_ = db_.prepare("INSERT INTO events (time, resource, type, payload) VALUES (?, ?, ?, ?)");
  }

  void append(std::span<const AddressedEvent> events) override {
    const std::int64_t now = std::chrono::system_clock::now().time_since_epoch().count();
    sqlite3_stmt* insert = insert_.get();
    db_.execute("BEGIN");
    for (const auto& [link, event] : events) {
      encoder_.bytes.clear();
      std::visit(std::ref(encoder_), event);
      sqlite3_bind_int64(insert, 1, now);
      sqlite3_bind_int64(insert, 2, link);
      sqlite3_bind_int64(insert, 3, static_cast<std::int64_t>(event.index()));
      sqlite3_bind_blob64(insert, 4, encoder_.bytes.data(), encoder_.bytes.size(), SQLITE_STATIC);
      db_.execute(insert_);
    }
    db_.execute("COMMIT");
  }

  void load(std::span<const AddressedEvent> events) override {
    db_.execute("DROP INDEX by_resource");
    append(events);
    db_.execute(make_index);
  }

  void replay(BareLinks& links) override {
    const auto select = db_.prepare("SELECT resource, type, payload FROM events ORDER BY sequence");
    sqlite3_stmt* row = select.get();
    while (sqlite3_step(row) == SQLITE_ROW) {
      const auto* payload = static_cast<const char*>(sqlite3_column_blob(row, 2));
      links.step_stored(static_cast<LinkNumber>(sqlite3_column_int64(row, 0)),
                        static_cast<std::size_t>(sqlite3_column_int(row, 1)),
                        {payload, static_cast<std::size_t>(sqlite3_column_bytes(row, 2))});
    }
    db_.check(sqlite3_reset(row));
  }

 private:
  static constexpr const char* make_index =
      "CREATE INDEX IF NOT EXISTS by_resource ON events (resource)";

  SqliteDatabase db_;
  SqliteDatabase::Statement insert_;
  Encoder encoder_;
};

}  // namespace

std::unique_ptr<EventStore> open_sqlite(const std::filesystem::path& folder) {
  return std::make_unique<SqliteStore>(folder);
}

}  // namespace recount::bench
