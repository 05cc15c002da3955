// The crash simulator. It crashes a host repeatedly, and checks the journal after each crash. See
// docs/durability.md.
//
// Usage: simulate [CRASHES [FIRST-SEED]]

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

constexpr unsigned crashes_per_journal = 25;

struct Statistics {
  std::size_t crashes = 0;
  std::map<std::string, std::size_t> by_stage;
  std::map<std::string, std::size_t> by_fault;
  std::size_t pruned_journals = 0;
  std::size_t backups = 0;
};

// Takes one journal through many rounds of opening, working and crashing.
class Simulation {
 public:
  Simulation(unsigned seed, Statistics& statistics)
      : seed_(seed),
        statistics_(&statistics),
        disk_(scratch_.path()),
        host_(scratch_ / "journal",
              seed % 2 == 0 ? Retention{.age = 20min} : Retention{.bytes = 30'000}) {}

  void run() {
    for (unsigned round = 0; round < crashes_per_journal; ++round) {
      // Each round has its own generator, so that the exact point of the last crash does not change
      // what this round does.
      Random rng(seed_ * crashes_per_journal + round);
      disk_.seed(static_cast<unsigned>(rng.below(1'000'000)));
      const auto fault = rng.one_of(
          {Disk::Fault::outage, Disk::Fault::outage, Disk::Fault::one_failure, Disk::Fault::full});
      const bool loses_power = !rng.one_in(3);
      if (rng.one_in(5) && recovery_checked_) host_.step_clock_back(rng);
      tolerate_disk_fault([&] { run_until_crash(rng, fault); });
      if (!disk_.has_failed()) disk_.schedule_fault(Disk::Fault::outage, 0);
      host_.stop();
      count(disk_.has_failed() ? fault : Disk::Fault::outage, loses_power);
      // Imitate a supervisor that restarts the host while the disk is still full.
      if (fault == Disk::Fault::full) tolerate_disk_fault([this] { open(); });
      host_.stop();
      disk_.clear_fault();
      if (loses_power) disk_.lose_power();
      check_backup();
    }
    open();
    statistics_->pruned_journals += host_.engine().base() != Sequence::none ? 1 : 0;
    host_.stop();
  }

 private:
  void tolerate_disk_fault(const std::function<void()>& work) const {
    try {
      work();
    } catch (const IoError&) {
      if (!disk_.has_failed()) throw;
    }
  }

  void open() {
    recovery_checked_ = false;
    host_.open();
    recovery_checked_ = true;
  }

  void run_until_crash(Random& rng, Disk::Fault fault) {
    const std::string failing_stage =
        rng.one_of({"recovery", "work", "work", "work", "a snapshot, compaction or retention",
                    "backup", "closing", "pruning"});
    const std::size_t calls =
        rng.below(rng.one_of({5U, 25U, 60U, 120U, 300U})) * (failing_stage == "backup" ? 4 : 1);
    const auto begin = [&](const char* stage) {
      if (!disk_.has_failed()) stage_ = stage;
      if (stage == failing_stage) disk_.schedule_fault(fault, calls);
    };
    begin("recovery");
    open();
    begin("work");
    for (std::size_t left = rng.below(60); left > 0; --left) host_.take_random_action(rng);
    if (failing_stage == "work" || failing_stage == "recovery") return;
    begin("a snapshot, compaction or retention");
    host_.engine().snapshot();
    if (failing_stage == "backup") return begin("backup"), take_backup();
    if (failing_stage != "closing" && failing_stage != "pruning") return;
    begin("closing");
    host_.engine().close();
    host_.stop();
    begin("pruning");
    if (failing_stage == "pruning")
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
      ++statistics_->backups;
    } catch (const NotAJournal&) {
      require(!is_backed_up_, "a backup that was acknowledged is there");
    }
    backup_digest_.clear();
    is_backed_up_ = false;
    fs::remove_all(scratch_ / "backup");
    journal::File(scratch_.path(), O_RDONLY).sync();
  }

  void count(Disk::Fault fault, bool loses_power) {
    constexpr std::array faults{"a disk outage", "a failed call", "a full disk"};
    ++statistics_->crashes;
    ++statistics_->by_stage[stage_];
    ++statistics_->by_fault[fmt::format("{}{}", faults.at(static_cast<std::size_t>(fault)),
                                        loses_power ? ", then a power loss" : "")];
  }

  unsigned seed_;
  Statistics* statistics_;
  Scratch scratch_;
  Disk disk_;
  SimulatedHost host_;
  std::string stage_;
  // Whether the model knows the result of the last recovery. If not, the clock must not step back,
  // because that recovery may have fired timers.
  bool recovery_checked_ = true;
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
    Statistics statistics;
    for (seed = argc > 2 ? static_cast<unsigned>(std::stoul(argv[2])) : 1;
         statistics.crashes < crashes; ++seed)
      Simulation(seed, statistics).run();
    std::cout << statistics.crashes << " crashes lost nothing.\n";
    for (const auto& [stage, count] : statistics.by_stage)
      std::cout << fmt::format("{:6} in {}\n", count, stage);
    for (const auto& [fault, count] : statistics.by_fault)
      std::cout << fmt::format("{:6} by {}\n", count, fault);
    std::cout << statistics.pruned_journals << " journals ended pruned, and " << statistics.backups
              << " backups were checked.\n";
    return 0;
  } catch (const std::exception& error) {
    std::cerr << (dynamic_cast<const BrokenGuarantee*>(&error) != nullptr
                      ? "A guarantee was broken:  "
                      : "")
              << error.what() << "\nTo repeat it: simulate 1 " << seed << '\n';
    return 1;
  }
}
