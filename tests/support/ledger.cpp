#include "tests/support/ledger.hpp"

#include <stdexcept>

#include <recount/machine.hpp>

namespace recount::test {
namespace {

using Data = Ledger::Data;
using Open = State<"Open">;
using Spinning = State<"Spinning">;
using Due = At<"Due", [](const Data& data) { return data.due; }>;

bool is_next(const Data& data, const Entered& entered) {
  return entered.number == data.entries + 1;
}
void enter(Data& data) { ++data.entries; }
void add_impure_input(Data& data) { data.balance += impure_input; }

void change_and_throw(Data& data) {
  data.balance = -1;
  throw std::runtime_error("thrown on purpose");
}

void schedule(Data& data, const Scheduled& scheduled) {
  data.due = scheduled.at;
  data.then = scheduled.then;
}

void on_due(Data& data, const Context& context) {
  if (data.then == "throw") change_and_throw(data);
  ++data.balance;
  if (data.then == "again") data.due = context.now() - Duration(data.balance);
}

struct LedgerMachine : Machine<Ledger> {
  static constexpr Stamping stamping = Stamping::on_any_change;

  using initial_state = Regions<Open>;
  // clang-format off
  using transition_table = Table<
      Row<Open,     Entered,   Stay, enter, is_next>,
      Row<Open,     ImpureRead,    Stay, add_impure_input>,
      Row<Open,     ThrowRequested,   Stay, change_and_throw>,
      Row<Open,     Scheduled, Stay, schedule>,
      Row<Open,     Due,       Stay, on_due>,
      Row<Open,     LoopRequested,      Spinning>,
      Row<Spinning, Then,      Spinning>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report.count("balance", data.balance);
    report.condition("Balanced", true, data.entries % 2 == 0 ? "Even" : "Odd");
  }
};

}  // namespace

constinit const Definition Ledger::definition = define<LedgerMachine>();

}  // namespace recount::test
