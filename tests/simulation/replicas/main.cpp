// Runs the protocol of a shared journal under crashes, pauses, lost replies and deploys.
//
//   simulate_replicas SEEDS [FIRST_SEED]   exits with 1 if any seed breaks a promise
//   simulate_replicas --planted            exits with 1 unless each planted bug is caught

#include <iostream>
#include <string>
#include <vector>

#include "tests/simulation/replicas/group.hpp"
#include "tests/support/ledger.hpp"

namespace recount::test {
namespace {

using Bug = MemoryDatabase::Bug;

// Returns a description of the first failure, or an empty string.
std::string run_seeds(unsigned first, unsigned count, Bug bug, Tally& tally) {
  for (unsigned seed = first; seed < first + count; ++seed) {
    try {
      ReplicaGroup(seed, bug, tally).run();
    } catch (const std::exception& error) {
      // A seed that also fails without the bug has not caught the bug.
      if (bug != Bug::none) ReplicaGroup(seed, Bug::none, tally).run();
      return "seed " + std::to_string(seed) + ": " + error.what();
    }
  }
  return {};
}

int catch_planted_bugs() {
  int status = 0;
  for (const auto& [bug, name] :
       {std::pair(Bug::append_ignores_holder, "an append ignores the holder"),
        std::pair(Bug::claim_ignores_beat, "a claim ignores the beat"),
        std::pair(Bug::outcome_from_plain_read, "a plain read settles an unknown outcome")}) {
    Tally tally;
    const std::string failure = run_seeds(1, 2000, bug, tally);
    std::cout << name << ": " << (failure.empty() ? "not caught" : "caught at " + failure) << '\n';
    if (failure.empty()) status = 1;
  }
  return status;
}

int simulate(unsigned first, unsigned count) {
  // A run that is long enough must have met each of these, or it proves too little.
  Tally tally{{"acknowledged sends", 0},
              {"caches behind the trim", 0},
              {"calls without an answer", 0},
              {"clean stops of a leader", 0},
              {"deploys", 0},
              {"erasures", 0},
              {"kills of a leader", 0},
              {"pauses", 0},
              {"refusals of a deploy", 0},
              {"runs that pruned", 0}};
  std::string failure = run_seeds(first, count, Bug::none, tally);
  for (const auto& [what, times] : tally) {
    std::cout << times << ' ' << what << '\n';
    if (times == 0 && count >= 100 && failure.empty()) failure = "there were no " + what;
  }
  std::cout << (failure.empty() ? "No seed broke a promise." : failure) << '\n';
  return failure.empty() ? 0 : 1;
}

}  // namespace
}  // namespace recount::test

int main(int argc, char** argv) try {
  using namespace recount::test;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  impure_input = 1;
  if (arguments.at(0) == "--planted") return catch_planted_bugs();
  return simulate(arguments.size() > 1 ? static_cast<unsigned>(std::stoul(arguments[1])) : 1,
                  static_cast<unsigned>(std::stoul(arguments[0])));
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nusage: simulate_replicas SEEDS [FIRST_SEED] | --planted\n";
  return 2;
}
