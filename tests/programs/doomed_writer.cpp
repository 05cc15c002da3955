// The process that tests/journal/kill_test.cpp kills. It adds consecutive numbers to a ledger, and
// prints each number once the entry has been acknowledged.
#include <iostream>

#include <recount/engine.hpp>

#include "tests/support/ledger.hpp"

int main(int argc, char** argv) try {
  using namespace recount;
  using test::Ledger;
  if (argc != 2) return 2;
  Engine engine(argv[1], {.rules = Rules::of<Ledger>(), .snapshot_interval = 50});
  const auto found = engine.find<Ledger>("", "books");
  const Handle<Ledger> ledger = found ? *found : engine.create<Ledger>("", "books");
  for (std::int64_t number = ledger.data().entries;;) {
    const auto add_entry = [&] {
      if (ledger.send(test::Entered{++number}) != Outcome::applied) throw UsageError("refused");
    };
    // Every tenth number starts a batch of five, which must be kept or lost as a whole.
    if (number % 10 == 0) {
      engine.batch([&] {
        for (int entry = 0; entry < 5; ++entry) add_entry();
      });
    } else {
      add_entry();
    }
    std::cout << number << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
