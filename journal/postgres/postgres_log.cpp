// Implements SharedLog, and `postgres` from recount/postgres.hpp.
#include <recount/postgres.hpp>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>

#include "journal/base/compression.hpp"
#include "journal/postgres/connection.hpp"
#include "journal/postgres/statements.hpp"
#include "journal/shared/shared_log.hpp"

namespace recount::journal {
namespace {

using std::chrono::milliseconds;

std::int64_t in_milliseconds(nanoseconds duration) {
  return std::chrono::ceil<milliseconds>(duration).count();
}

JournalRow journal_row_at(const Rows& rows, int row) {
  int column = 0;
  const auto text = [&] { return rows.bytes(row, column++); };
  const auto number = [&] { return rows.number(row, column++); };
  return {.name = text(),
          .identity = text(),
          .format = number(),
          .epoch = number(),
          .holder = text(),
          .leader = text(),
          .address = text(),
          .lease = milliseconds(number()),
          .beat = number(),
          .since_beat = milliseconds(number()),
          .confirmed = Position{number()},
          .trimmed = Position{number()},
          .seed = text(),
          .last = Position{number()},
          .head = Sequence{number()}};
}

StoredEntry entry_at(const Rows& rows, int row) {
  constexpr int first = sql::row_columns;
  return {.id = {Position{rows.number(row, first)}, rows.number(row, first + 2)},
          .head = Sequence{rows.number(row, first + 1)},
          .body_hash = rows.number(row, first + 3),
          .body = rows.bytes(row, first + 4)};
}

class PostgresLog final : public SharedLog {
 public:
  PostgresLog(const ConnectionString& target, const SharedJournal& journal)
      : name_(journal.name),
        description_(journal.description()),
        connection_(target, description_) {}

  void check_server() override {
    std::ignore = run_checked(sql::check_server, {name_, settings.trusts_server});
  }

  std::vector<JournalRow> list() override {
    const Rows rows = run_if_created(sql::list, {name_});
    std::vector<JournalRow> journals;
    journals.reserve(static_cast<std::size_t>(rows.size()));
    for (int row = 0; row < rows.size(); ++row) journals.push_back(journal_row_at(rows, row));
    return journals;
  }

  void create(std::string_view identity, std::uint32_t partitions) override {
    while_creating([&] {
      run(sql::create, {name_, identity, log_format_version, partitions});
      run(sql::touch_unconfirmed, {name_});
    });
  }

  bool create_unfinished(std::string_view identity, const Claim& first) override {
    bool is_created = false;
    while_creating([&] {
      if (const Rows old = run(sql::delete_unfinished, {name_}); old.size() > 0)
        run(sql::delete_contents, {old.number(0, 0)});
      is_created =
          run(sql::create, {name_, identity, unfinished_log_format, 0}).has_changed_any() &&
          claim({.identity = std::string(identity)}, first);
    });
    return is_created;
  }

  std::optional<Page> read(Position from, std::uint64_t most_entries) override {
    const Rows rows = run_if_created(sql::read, {name_, from, most_entries});
    if (rows.size() == 0) return std::nullopt;
    Page page;
    for (int row = 0; row < rows.size(); ++row) {
      if (rows.is_null(row, 0)) {
        page.entries.push_back(entry_at(rows, row));
      } else {
        page.row = journal_row_at(rows, row);
      }
    }
    std::ranges::sort(page.entries, {}, [](const StoredEntry& entry) { return entry.id.position; });
    return page;
  }

  std::optional<std::string> read_part(const SeedId& seed, std::uint64_t part) override {
    const Rows rows = run(sql::read_part, {name_, seed.epoch, seed.serial, part});
    return rows.size() > 0 ? std::optional(rows.bytes(0, 0)) : std::nullopt;
  }

  bool claim(const JournalRow& seen, const Claim& claim) override {
    return !run_checked(sql::claim, {name_, settings.trusts_server, seen.epoch, seen.holder,
                                     seen.beat, claim.holder, claim.leader, claim.address,
                                     in_milliseconds(claim.lease), seen.identity})
                .is_null(0, 1);
  }

  std::optional<Renewal> renew(std::string_view holder, std::uint64_t beat,
                               Position last) override {
    const Rows rows = run_checked(sql::renew, {name_, settings.trusts_server, holder, beat, last});
    if (rows.is_null(0, 1)) return std::nullopt;
    const auto sum_in = [&](int column) {
      return rows.is_null(0, column) ? std::nullopt : std::optional(rows.number(0, column));
    };
    return Renewal{sum_in(2), sum_in(3)};
  }

  bool release(std::string_view holder, Position last) override {
    return run(sql::release, {name_, holder, last, log_format_version}).has_changed_any();
  }

  bool append(std::string_view holder, const StoredEntry& entry,
              std::uint64_t previous_sum) override {
    return run(sql::append, {name_, settings.trusts_server, holder, entry.id.position, entry.head,
                             entry.id.sum, entry.body_hash, entry.body, previous_sum})
        .has_changed_any();
  }

  bool put_part(std::string_view holder, const SeedId& seed, std::uint64_t part,
                std::string_view bytes) override {
    return run(sql::put_part, {name_, holder, seed.epoch, seed.serial, part, seed.record,
                               seed.is_temporary, bytes})
        .has_changed_any();
  }

  bool trim(std::string_view holder, Position trimmed, std::string_view seed) override {
    return run(sql::trim, {name_, holder, trimmed, seed}).has_changed_any();
  }

  bool delete_unused(const UnusedSeeds& seeds) override {
    return run(sql::delete_unused,
               {name_, seeds.before, seeds.temporary_before, seeds.epoch, seeds.after,
                seeds.stored_before.first, seeds.stored_before.second})
               .number(0, 0) != 0;
  }

  std::vector<Member> announce(const Member& member, nanoseconds duration) override {
    const Rows rows = run(sql::announce, {name_, member.name, member.is_warm, member.wants_snapshot,
                                          in_milliseconds(duration)});
    std::vector<Member> others;
    others.reserve(static_cast<std::size_t>(rows.size()));
    for (int row = 0; row < rows.size(); ++row)
      others.push_back({rows.bytes(row, 0), rows.number(row, 1) != 0, rows.number(row, 2) != 0});
    return others;
  }

 private:
  void connect() try {
    if (connection_.is_open()) return;
    connection_.open(settings.is_reader);
    connection_.run_script(
        fmt::format(sql::set_up_session, fmt::format("recount {:016x}", hash(name_)),
                    in_milliseconds(settings.lock_timeout)),
        settings.timeout);
  } catch (...) {
    connection_.close();
    throw;
  }

  // After most errors the session is closed, because the server may no longer be the primary.
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters) try {
    connect();
    return connection_.run(statement, parameters, settings.timeout);
  } catch (const StatementFailed& error) {
    if (!error.is_lock_timeout || !connection_.is_open()) {
      connection_.close();
    } else if (connection_.run(sql::end_blocking_sessions, {}, settings.timeout).number(0, 0) !=
               0) {
      throw Unavailable(
          description_ +
          ": the database is unavailable: its commits are waiting for a synchronous standby");
    }
    throw;
  }

  Rows run_if_created(const std::string& statement,
                      std::initializer_list<Parameter> parameters) try {
    return run(statement, parameters);
  } catch (const StatementFailed& error) {
    if (!error.is_table_missing) throw;
    return Rows();
  }

  // The statement's first column is `sql::unsafe_setting`.
  Rows run_checked(const std::string& statement, std::initializer_list<Parameter> parameters) {
    Rows rows = run(statement, parameters);
    if (rows.is_null(0, 0)) return rows;
    const std::string setting = rows.bytes(0, 0);
    throw UnsafeServer(fmt::format(
        "{}: the database could lose an acknowledged commit, because {}; {}", description_, setting,
        setting.starts_with("synchronous_commit")
            ? "connect to it directly, and not through a pooler that shares sessions"
            : "change that setting or, if its storage replicates each write, set trust_server or "
              "--trust-server"));
  }

  void while_creating(const auto& work) try {
    connect();
    connection_.run_script(sql::begin_creating, settings.timeout);
    work();
    connection_.run_script("COMMIT", settings.timeout);
  } catch (...) {
    connection_.close();
    throw;
  }

  std::string name_;
  std::string description_;
  Connection connection_;
};

}  // namespace
}  // namespace recount::journal

namespace recount {

SharedJournal postgres(const std::string& connection, std::string name) {
  const journal::ConnectionString target(connection);
  if (name.empty()) throw UsageError(target.description() + ": a shared journal needs a name");
  return {target.description(), std::move(name), [target](const SharedJournal& journal) {
            return std::make_unique<journal::PostgresLog>(target, journal);
          }};
}

}  // namespace recount
