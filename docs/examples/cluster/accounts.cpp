// One replica of a service that keeps accounts. `./dev cluster` runs three of them.
//
//   accounts NAME CACHE CONNECTION_STRING
//
// It reads requests such as "deposit alice 5 KEY" and "balance alice" from its standard input,
// where a real service would have a socket. At the end of that input, it hands over and exits.
#include <iostream>
#include <sstream>
#include <thread>

#include <recount/machine.hpp>
#include <recount/postgres.hpp>
#include <recount/replica.hpp>

using namespace recount;

// The machine is written as for a journal in a folder.

struct Deposited {
  static constexpr Tag tag{"Deposited"};
  std::int64_t amount = 0;
  RECOUNT_FIELDS(amount)
};

struct Account {
  static constexpr std::string_view kind = "bank.example/Account";
  using Events = recount::Events<Deposited>;
  struct Data {
    std::int64_t balance = 0;
    RECOUNT_FIELDS(balance)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

using Open = State<"Open">;
constexpr auto deposit = [](Account::Data& account, const Deposited& event) {
  account.balance += event.amount;
};

struct AccountMachine : Machine<Account> {
  using initial_state = Regions<Open>;
  using transition_table = Table<Row<Open, Deposited, Stay, deposit>>;

  static void report(const Data& account, Report& report) {
    report.count("balance", account.balance);
  }
};
constinit const Definition Account::definition = define<AccountMachine>();

namespace {

// The key makes a deposit safe to repeat, on this replica or on the next leader.
std::string answer(const Replica& replica, const std::string& request) try {
  std::string verb;
  std::string name;
  std::int64_t amount = 0;
  std::string key;
  std::istringstream(request) >> verb >> name >> amount >> key;
  std::int64_t balance = 0;
  const bool leads = replica.with_engine([&](Engine& engine) {
    const Handle<Account> account = engine.ensure<Account>("", name);
    if (verb == "deposit") account.send(Deposited{amount}, {.key = key}).check();
    balance = account.data().balance;
  });
  if (leads) return "ok " + std::to_string(balance);
  const std::optional<LeaderInfo> leader = replica.status().leader;
  return leader ? "ask " + leader->name : "retry";
} catch (const Deposed&) {
  return "retry";
} catch (const UsageError& error) {
  return std::string("error ") + error.what();
}

// A host with reconcilers makes a Runtime on `term->engine()` here, and then waits.
void lead_when_possible(const std::stop_token& stop, Replica* replica) try {
  while (const std::optional<Term> term = replica->lead(stop)) term->wait(stop);
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw UsageError("usage: accounts NAME CACHE CONNECTION_STRING");
  Replica replica(argv[2], postgres(argv[3], "accounts"), {.rules = Rules::of<Account>()},
                  {.name = argv[1],
                   .lease = std::chrono::seconds(3),
                   .create = true,
                   .on_problem = [](const std::string& problem) { std::cerr << problem << '\n'; }});
  const std::jthread leader(lead_when_possible, &replica);
  for (std::string request; std::getline(std::cin, request);)
    std::cout << answer(replica, request) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
