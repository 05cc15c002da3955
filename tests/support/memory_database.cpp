#include "tests/support/memory_database.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <recount/error.hpp>

namespace recount::test {

using namespace journal;

// A call may run after its connection has gone, so the statements capture only values.
class MemoryDatabase::Connection final : public SharedLog {
 public:
  Connection(MemoryDatabase& database, std::string name, Hooks hooks)
      : database_(&database), name_(std::move(name)), hooks_(std::move(hooks)) {}

  void check_server() override {}

  std::vector<JournalRow> list() override {
    return call("list", [](Session& session) { return session.list(); });
  }

  void create(std::string_view identity, std::uint32_t partitions) override {
    call("create", [identity = std::string(identity), partitions](Session& session) {
      session.write();
      if (!session.list().empty()) return false;
      if (partitions == 0) session.create("", identity, log_format_version);
      for (std::uint32_t number = 0; number < partitions; ++number)
        session.create('/' + std::to_string(number), identity, log_format_version);
      return true;
    });
  }

  bool create_unfinished(std::string_view identity, const Claim& claim) override {
    return call("create_unfinished", [identity = std::string(identity), claim](Session& session) {
      if (std::ranges::any_of(session.list(), &JournalRow::format)) return false;
      session.create("", identity, unfinished_log_format);
      return session.claim(claim);
    });
  }

  std::optional<Page> read(Position from, std::uint64_t most_entries) override {
    return call("read", [=](Session& session) -> std::optional<Page> {
      const Log* log = session.find();
      if (log == nullptr) return std::nullopt;
      Page page{session.row_of(*log)};
      for (auto entry = log->entries.lower_bound(from);
           entry != log->entries.end() && page.entries.size() < most_entries; ++entry) {
        page.entries.push_back(entry->second);
        if (entry->first == from) page.entries.back().body.clear();
      }
      return page;
    });
  }

  std::optional<std::string> read_part(const SeedId& seed, std::uint64_t part) override {
    return call("read_part", [=](Session& session) {
      const auto& parts = session.find()->parts;
      const auto found = parts.find({seed.epoch, seed.serial, part});
      return found != parts.end() ? std::optional(found->second.second) : std::nullopt;
    });
  }

  bool claim(const JournalRow& seen, const Claim& claim) override {
    return call("claim", [=](Session& session) {
      const JournalRow& row = session.find()->row;
      return row.epoch == seen.epoch && row.holder == seen.holder &&
             (row.beat == seen.beat || session.has(Bug::claim_ignores_beat)) &&
             session.claim(claim);
    });
  }

  std::optional<Renewal> renew(std::string_view holder, std::uint64_t beat,
                               Position last) override {
    return call(
        "renew", [=, holder = std::string(holder)](Session& session) -> std::optional<Renewal> {
          Log* log = session.find_held_by(holder);
          if (log == nullptr) return std::nullopt;
          const auto sum_at = [log](Position position) {
            const auto entry = log->entries.find(position);
            return entry != log->entries.end() ? std::optional(entry->second.id.sum) : std::nullopt;
          };
          const Renewal renewal{sum_at(last), sum_at(next(last))};
          if (renewal.next_sum && session.has(Bug::outcome_from_plain_read)) return renewal;
          session.write();
          log->row.beat = std::max(log->row.beat, beat);
          log->row.confirmed = std::max(log->row.confirmed, last);
          log->beat_at = session.now();
          return renewal;
        });
  }

  bool release(std::string_view holder, Position last) override {
    return change("release", holder, [last](Log& log) {
      log.row.holder.clear();
      log.row.confirmed = std::max(log.row.confirmed, last);
      log.row.format = std::max(log.row.format, log_format_version);
    });
  }

  bool append(std::string_view holder, const StoredEntry& entry,
              std::uint64_t previous_sum) override {
    return call("append", [=, holder = std::string(holder)](Session& session) {
      Log* log =
          session.has(Bug::append_ignores_holder) ? session.find() : session.find_held_by(holder);
      if (log == nullptr) return false;
      const auto previous =
          log->entries.find(Position{static_cast<std::uint64_t>(entry.id.position) - 1});
      if (previous == log->entries.end() || previous->second.id.sum != previous_sum) return false;
      if (log->entries.contains(entry.id.position)) throw Unavailable("the position is taken");
      session.write();
      log->entries[entry.id.position] = entry;
      return true;
    });
  }

  bool put_part(std::string_view holder, const SeedId& seed, std::uint64_t part,
                std::string_view bytes) override {
    return change("put_part", holder, [seed, part, bytes = std::string(bytes)](Log& log) {
      log.parts[{seed.epoch, seed.serial, part}] = {seed, bytes};
    });
  }

  bool trim(std::string_view holder, Position trimmed, std::string_view seed) override {
    return change("trim", holder, [trimmed, seed = std::string(seed)](Log& log) {
      if (trimmed < log.row.trimmed) return;
      log.row.trimmed = trimmed;
      log.row.seed = seed;
    });
  }

  bool delete_unused(const UnusedSeeds& unused) override {
    return call("delete_unused", [unused](Session& session) {
      const auto is_unused = [&](const auto& part) {
        const SeedId& seed = part.second.first;
        return seed.record < unused.before ||
               (seed.is_temporary && seed.record < unused.temporary_before) ||
               (seed.epoch < unused.epoch && seed.record > unused.after) ||
               std::pair(seed.epoch, seed.serial) < unused.stored_before;
      };
      Log& log = *session.find();
      session.write();
      if (log.entries.begin()->first >= log.row.trimmed &&
          std::ranges::none_of(log.parts, is_unused))
        return false;
      log.entries.erase(log.entries.begin(), log.entries.lower_bound(log.row.trimmed));
      std::erase_if(log.parts, is_unused);
      return true;
    });
  }

  std::vector<Member> announce(const Member& member, nanoseconds duration) override {
    return call("announce", [=](Session& session) {
      auto& members = session.database->members_[session.name];
      members[member.name] = {member, session.now() + duration};
      std::vector<Member> others;
      for (const auto& [other, expiry] : members | std::views::values) {
        if (other.name != member.name && expiry > session.now()) others.push_back(other);
      }
      return others;
    });
  }

 private:
  // One transaction. It runs under the database's lock.
  struct Session {
    MemoryDatabase* database;
    std::string name;
    bool replicates;

    [[nodiscard]] Duration now() const { return database->clock_->now(); }
    [[nodiscard]] bool has(Bug bug) const { return database->bug_ == bug; }

    [[nodiscard]] Log* find() const {
      const auto found = database->logs_.find(name);
      return found != database->logs_.end() ? &found->second : nullptr;
    }
    [[nodiscard]] Log* find_held_by(const std::string& holder) const {
      Log* log = find();
      return log != nullptr && log->row.holder == holder ? log : nullptr;
    }
    [[nodiscard]] JournalRow row_of(const Log& log) const {
      JournalRow row = log.row;
      row.since_beat = now() - log.beat_at;
      row.last = log.entries.rbegin()->first;
      row.head = log.entries.rbegin()->second.head;
      return row;
    }
    [[nodiscard]] std::vector<JournalRow> list() const {
      std::vector<JournalRow> rows;
      for (const auto& [other, log] : database->logs_) {
        if (other == name || other.starts_with(name + '/')) rows.push_back(row_of(log));
      }
      return rows;
    }

    // Call it before each change. A replicated write replicates all the earlier ones.
    void write() const {
      if (replicates) database->replicated_.reset();
      if (!replicates && !database->replicated_) database->replicated_ = database->logs_;
    }
    void create(const std::string& suffix, const std::string& identity,
                std::uint64_t format) const {
      write();
      database->logs_[name + suffix] = {.row = {name + suffix, identity + suffix, format},
                                        .entries = {{Position::first, {}}}};
    }
    [[nodiscard]] bool claim(const Claim& claim) const {
      write();
      JournalRow& row = find()->row;
      ++row.epoch;
      row.holder = claim.holder;
      row.leader = claim.leader;
      row.address = claim.address;
      row.lease = claim.lease;
      row.beat = 0;
      find()->beat_at = now();
      return true;
    }
  };

  template <class Statement>
  std::invoke_result_t<Statement, Session&> call(std::string_view function,
                                                 const Statement& statement) {
    const Fate fate = hooks_.before ? hooks_.before(function) : Fate::succeeds;
    Session session{database_, name_, fate != Fate::is_unreplicated};
    std::invoke_result_t<Statement, Session&> result{};
    {
      const std::scoped_lock lock(database_->mutex_);
      if (fate == Fate::is_delayed) {
        session.replicates = false;
        database_->delayed_.emplace_back(
            [session, statement]() mutable { std::ignore = statement(session); });
      } else if (fate != Fate::is_lost) {
        result = statement(session);
      }
    }
    if (hooks_.after) hooks_.after(function);
    if (fate != Fate::succeeds) throw Unavailable("the database is away");
    return result;
  }

  bool change(std::string_view function, std::string_view holder, const auto& apply) {
    return call(function, [apply, holder = std::string(holder)](Session& session) {
      Log* log = session.find_held_by(holder);
      if (log == nullptr) return false;
      session.write();
      apply(*log);
      return true;
    });
  }

  MemoryDatabase* database_;
  std::string name_;
  Hooks hooks_;
};

SharedJournal MemoryDatabase::journal(std::string name, Hooks hooks) {
  return {"memory", std::move(name),
          [this, hooks = std::move(hooks)](const SharedJournal& journal) {
            return std::make_unique<Connection>(*this, journal.name, hooks);
          }};
}

void MemoryDatabase::deliver_delayed(std::size_t choice) try {
  const std::scoped_lock lock(mutex_);
  if (delayed_.empty()) return;
  std::swap(delayed_[choice % delayed_.size()], delayed_.back());
  const std::function<void()> statement = std::move(delayed_.back());
  delayed_.pop_back();
  statement();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody is waiting for the answer
}

void MemoryDatabase::fail_over() {
  const std::scoped_lock lock(mutex_);
  if (replicated_) logs_ = std::move(*replicated_);
  replicated_.reset();
  delayed_.clear();
  members_.clear();
}

MemoryDatabase::Logs MemoryDatabase::backup() const {
  const std::scoped_lock lock(mutex_);
  return logs_;
}

void MemoryDatabase::restore(Logs logs) {
  const std::scoped_lock lock(mutex_);
  logs_ = std::move(logs);
}

}  // namespace recount::test
