#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>

#include <recount/error.hpp>

namespace recount::bench {

// A connection to the SQLite database in a folder, in WAL mode and set up for speed: it has the
// file to itself, maps it into memory, and has a large cache. One thread may use it at a time.
// Failures are thrown as IoError.
class SqliteDatabase {
 public:
  struct Close {
    void operator()(sqlite3* db) const { sqlite3_close(db); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Close>;

  explicit SqliteDatabase(const std::filesystem::path& folder) : file_(folder / "events.db") {
    std::filesystem::create_directories(folder);
    sqlite3* opened = nullptr;
    const int result =
        sqlite3_open_v2(file_.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(opened);
    check(result);
    execute(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA cache_size = -262144;"
        "PRAGMA mmap_size = 1073741824");
  }

  void check(int result) const {
    if (result != SQLITE_OK) throw IoError(file_.string() + ": " + sqlite3_errmsg(db_.get()));
  }
  void execute(const char* sql) { check(sqlite3_exec(db_.get(), sql, nullptr, nullptr, nullptr)); }
  // Runs a statement that returns no rows.
  void execute(const Statement& statement) const {
    sqlite3_step(statement.get());
    check(sqlite3_reset(statement.get()));
  }
  [[nodiscard]] Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(db_.get(), sql, -1, &statement, nullptr));
    return Statement(statement);
  }

 private:
  std::filesystem::path file_;
  std::unique_ptr<sqlite3, Close> db_;
};

}  // namespace recount::bench
