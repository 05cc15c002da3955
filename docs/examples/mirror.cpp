// Keeps a copy of one kind in SQLite, for reports and joins:
//
//   mirror FOLDER CHANGES
//
// It makes that many random changes to some seats, and meanwhile copies them from FOLDER/journal
// into the table `seats` of FOLDER/seats.db. You can kill it at any moment. It ends once the copy
// has caught up.
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <random>

#include <sqlite3.h>

#include <recount/engine.hpp>
#include <recount/machine.hpp>

using namespace recount;
using namespace std::chrono_literals;

namespace {

struct Reserved {
  static constexpr Tag tag{"Reserved"};
  std::string by;
  RECOUNT_FIELDS(by)
};

struct Seat {
  static constexpr std::string_view kind = "theatre.example/Seat";
  using Events = recount::Events<Reserved>;
  struct Data {
    std::string holder;
    std::int64_t expiries = 0;
    RECOUNT_FIELDS(holder, expiries)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

using Free = State<"Free">;
using Held = State<"Held">;
using Expired = After<"Expired", [](const Seat::Data&) { return 20ms; }>;
constexpr auto hold = [](Seat::Data& seat, const Reserved& event) { seat.holder = event.by; };
constexpr auto expire = [](Seat::Data& seat) { ++seat.expiries; };

struct SeatMachine : Machine<Seat> {
  using initial_state = Regions<Free>;
  using transition_table =
      Table<Row<AnyOf<Free, Held>, Reserved, Held, hold>, Row<Held, Expired, Free, expire>>;

  static void report(const Data& seat, Report& report) {
    report.condition("Ready", report.in<Held>(), "Reservation", seat.holder);
    report.count("expiries", seat.expiries);
  }
};
constinit const Definition Seat::definition = define<SeatMachine>();

class Database {
 public:
  explicit Database(const std::filesystem::path& file) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open(file.c_str(), &opened);
    connection_.reset(opened);
    check(result);
  }

  void run(const char* sql, const std::vector<std::string>& values = {}) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared,
                                                                          sqlite3_finalize);
    for (int position = 0; const std::string& value : values)
      check(sqlite3_bind_text(prepared, ++position, value.data(), static_cast<int>(value.size()),
                              nullptr));
    check(sqlite3_step(prepared));
  }

 private:
  void check(int result) const {
    if (result != SQLITE_OK && result != SQLITE_DONE)
      throw std::runtime_error(sqlite3_errmsg(connection_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

// It copies each seat as it is now, so doing that twice does no harm.
void copy_seats(Engine& engine, Database& database, const std::map<Incarnation, Name>& changed) {
  database.run("BEGIN");
  for (const auto& [incarnation, name] : changed) {
    const std::string id = std::to_string(number(incarnation));
    database.run("DELETE FROM seats WHERE id = ?", {id});
    const std::optional<Handle<Seat>> found = engine.find<Seat>(name);
    const std::optional<View<Seat>> seat = found ? found->view() : std::nullopt;
    // It may have been removed or forgotten, and another seat may have taken its name.
    if (!seat || seat->handle.incarnation() != incarnation) continue;
    database.run("INSERT INTO seats VALUES (?, ?, ?, ?, ?)",
                 {id, name.name, seat->status.states[0], seat->data.holder,
                  std::to_string(seat->data.expiries)});
  }
  database.run("COMMIT");
}

// Follows the journal until `is_done` holds and no record is left.
void mirror(Engine& engine, Database& database, const std::function<bool()>& is_done) {
  database.run(
      "CREATE TABLE IF NOT EXISTS seats (id INTEGER PRIMARY KEY, name, state, holder, expiries "
      "INTEGER)");
  Subscription subscription = engine.subscribe("sqlite");
  std::map<Incarnation, Name> changed;
  while (!is_done() || subscription.position() < engine.head()) {
    const std::optional<JournalEntry> entry = subscription.next(10ms);
    if (!entry) continue;
    for (const JournalEntry::Resource& resource : entry->changed)
      changed[resource.incarnation] = resource.name;
    if (!entry->ends_batch || (changed.size() < 20 && entry->sequence < engine.head())) continue;
    copy_seats(engine, database, std::exchange(changed, {}));
    subscription.acknowledge();  // only after SQLite has committed
  }
}

void change_seats(Engine& engine, int changes) {
  std::mt19937 random(std::random_device{}());
  const auto any_seat = [&] { return engine.ensure<Seat>("", std::to_string(random() % 200)); };
  for (int change = 0; change < changes; ++change) {
    engine.batch([&] {
      any_seat().send(Reserved{"guest " + std::to_string(random() % 1000)}).check();
      if (random() % 4 == 0) any_seat().remove().check();
    });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw UsageError("usage: mirror FOLDER CHANGES");
  const std::filesystem::path folder = argv[1];
  Engine engine(folder / "journal", {.rules = Rules::of<Seat>()});
  Database database(folder / "seats.db");
  auto writer = std::async(std::launch::async, change_seats, std::ref(engine), std::stoi(argv[2]));
  mirror(engine, database, [&] {
    return writer.wait_for(0s) == std::future_status::ready && !engine.next_deadline();
  });
  writer.get();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
