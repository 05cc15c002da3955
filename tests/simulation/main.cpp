// Crashes a host again and again: see docs/durability.md. Usage: simulate [CRASHES [FIRST-SEED]]
#include <fcntl.h>

#include <iostream>

#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "journal/base/file.hpp"
#include "tests/simulation/disk.hpp"
#include "tests/simulation/host.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr unsigned lives_of_a_journal = 25;

struct Tally {
  std::size_t crashes = 0;
  std::map<std::string, std::size_t> by_stage;
  std::map<std::string, std::size_t> by_fault;
  std::size_t pruned_journals = 0;
  std::size_t backups = 0;
};

// One journal, through many lives of its host.
class Simulation {
 public:
  Simulation(unsigned seed, Tally& tally)
      : seed_(seed),
        tally_(&tally),
        disk_(scratch_.path()),
        host_(scratch_ / "journal",
              seed % 2 == 0 ? Retention{.age = 20min} : Retention{.bytes = 30'000}) {}

  void run() {
    for (unsigned life = 0; life < lives_of_a_journal; ++life) {
      // Its own dice, so that where the last life ended does not change what this one does.
      Random rng(seed_ * lives_of_a_journal + life);
      disk_.seed(static_cast<unsigned>(rng.below(1'000'000)));
      const auto fault =
          rng.one_of({Disk::Fault::cut, Disk::Fault::cut, Disk::Fault::glitch, Disk::Fault::full});
      const bool loses_power = !rng.one_in(3);
      if (rng.one_in(5) && is_settled_) host_.step_clock_back(rng);
      survive([&] { live(rng, fault); });
      if (!disk_.has_struck()) disk_.arm(Disk::Fault::cut, 0);
      host_.stop();
      count(disk_.has_struck() ? fault : Disk::Fault::cut, loses_power);
      // A supervisor restarts it before anyone has made room.
      if (fault == Disk::Fault::full) survive([this] { open(); });
      host_.stop();
      disk_.mend();
      if (loses_power) disk_.lose_power();
      check_backup();
    }
    open();
    tally_->pruned_journals += host_.engine().base() != Sequence::none ? 1 : 0;
    host_.stop();
  }

 private:
  void survive(const std::function<void()>& work) const {
    try {
      work();
    } catch (const IoError&) {
      if (!disk_.has_struck()) throw;
    }
  }

  void open() {
    is_settled_ = false;
    host_.open();
    is_settled_ = true;
  }

  void live(Random& rng, Disk::Fault fault) {
    const std::string doomed =
        rng.one_of({"recovery", "work", "work", "work", "a snapshot, packing or retention",
                    "backup", "closing", "pruning"});
    const std::size_t calls =
        rng.below(rng.one_of({5U, 25U, 60U, 120U, 300U})) * (doomed == "backup" ? 4 : 1);
    const auto begin = [&](const char* stage) {
      if (!disk_.has_struck()) stage_ = stage;
      if (stage == doomed) disk_.arm(fault, calls);
    };
    begin("recovery");
    open();
    begin("work");
    for (std::size_t left = rng.below(60); left > 0; --left) host_.do_something(rng);
    if (doomed == "work" || doomed == "recovery") return;
    begin("a snapshot, packing or retention");
    host_.engine().snapshot();
    if (doomed == "backup") return begin("backup"), take_backup();
    if (doomed != "closing" && doomed != "pruning") return;
    begin("closing");
    host_.engine().close();
    host_.stop();
    begin("pruning");
    if (doomed == "pruning")
      prune(scratch_ / "journal", {.through = Sequence::last, .rules = SimulatedHost::rules()});
  }

  void take_backup() {
    backup_digest_ = host_.engine().digest();
    backup(scratch_ / "journal", scratch_ / "backup", SimulatedHost::rules());
    is_backed_up_ = true;
  }

  void check_backup() {
    if (backup_digest_.empty()) return;
    try {
      const Verification checked = verify(scratch_ / "backup", SimulatedHost::rules());
      require(checked.is_sound() && checked.digest == backup_digest_,
              "a backup that opens is whole");
      ++tally_->backups;
    } catch (const NotAJournal&) {
      require(!is_backed_up_, "a backup that was acknowledged is there");
    }
    backup_digest_.clear();
    is_backed_up_ = false;
    fs::remove_all(scratch_ / "backup");
    journal::File(scratch_.path(), O_RDONLY).sync();
  }

  void count(Disk::Fault fault, bool loses_power) {
    constexpr std::array faults{"a cut", "a failed call", "a full disk"};
    ++tally_->crashes;
    ++tally_->by_stage[stage_];
    ++tally_->by_fault[fmt::format("{}{}", faults.at(static_cast<std::size_t>(fault)),
                                   loses_power ? ", then a power loss" : "")];
  }

  unsigned seed_;
  Tally* tally_;
  Scratch scratch_;
  Disk disk_;
  SimulatedHost host_;
  std::string stage_;
  bool is_settled_ = true;  // the model knows what the last recovery did
  std::string backup_digest_;
  bool is_backed_up_ = false;
};

}  // namespace
}  // namespace recount::test

int main(int argc, char** argv) {
  using namespace recount::test;
  unsigned seed = 0;
  try {
    const std::size_t crashes = argc > 1 ? std::stoul(argv[1]) : 1000;
    Tally tally;
    for (seed = argc > 2 ? static_cast<unsigned>(std::stoul(argv[2])) : 1; tally.crashes < crashes;
         ++seed)
      Simulation(seed, tally).run();
    std::cout << tally.crashes << " crashes lost nothing.\n";
    for (const auto& [stage, count] : tally.by_stage)
      std::cout << fmt::format("{:6} in {}\n", count, stage);
    for (const auto& [fault, count] : tally.by_fault)
      std::cout << fmt::format("{:6} by {}\n", count, fault);
    std::cout << tally.pruned_journals << " journals ended pruned, and " << tally.backups
              << " backups were checked.\n";
    return 0;
  } catch (const std::exception& error) {
    std::cerr << (dynamic_cast<const Broken*>(&error) != nullptr ? "It is not so that " : "")
              << error.what() << "\nTo repeat it: simulate 1 " << seed << '\n';
    return 1;
  }
}
