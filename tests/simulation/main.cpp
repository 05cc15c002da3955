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
#include "tests/simulation/old_journal.hpp"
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
  HostCounts host;
};

// Takes one journal through many rounds of opening, working and crashing.
class Simulation {
 public:
  Simulation(unsigned seed, Statistics& statistics)
      : seed_(seed),
        statistics_(&statistics),
        disk_(scratch_.path()),
        host_(scratch_ / "journal",
              seed % 2 == 0 ? Retention{.age = 20min} : Retention{.bytes = 30'000},
              seed % 3 == 0 ? std::optional(copy_old_journal(scratch_ / "journal")) : std::nullopt,
              statistics.host) {}

  void run() {
    for (unsigned round = 0; round < crashes_per_journal; ++round) {
      // Each round has its own generator, so that the exact point of the last crash does not change
      // what this round does.
      Random rng(seed_ * crashes_per_journal + round);
      disk_.seed(static_cast<unsigned>(rng.below(1'000'000)));
      const auto fault = rng.one_of(
          {Disk::Fault::outage, Disk::Fault::outage, Disk::Fault::one_failure, Disk::Fault::full});
      const bool loses_power = !rng.one_in(3);
      host_.pass_downtime(rng);
      tolerate_disk_fault([&] { run_until_crash(rng, fault); });
      if (!disk_.has_failed()) disk_.schedule_fault(Disk::Fault::outage, 0);
      host_.stop();
      count(disk_.has_failed() ? fault : Disk::Fault::outage, loses_power);
      // Imitate a supervisor that restarts the host while the disk is still full.
      if (fault == Disk::Fault::full) tolerate_disk_fault([this] { open(); });
      host_.stop();
      disk_.clear_fault();
      if (loses_power) {
        disk_.lose_power();
        host_.reboot();
      }
      check_backup();
    }
    open();
    verify_journal();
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
    host_.open([](Stage /*unused*/) {});
  }

  void verify_journal() { host_.check_verifies(scratch_ / "journal", {host_.engine().digest()}); }

  void run_until_crash(Random& rng, Disk::Fault fault) {
    using enum Stage;
    Stage failing = rng.one_of({recovery, deploy, checkpoint, work, work, work, work, erasure,
                                upkeep, backup, closing, pruning});
    if (failing == deploy || failing == checkpoint || rng.one_in(5)) host_.choose_release(rng);
    std::size_t calls = rng.below(rng.one_of({5U, 25U, 60U, 120U, 300U})) *
                        (failing == backup || failing == erasure ? 4 : 1);
    if (failing == deploy || failing == checkpoint) calls = rng.below(70);
    if (host_.is_of_format_1()) {
      failing = migration;
      calls = rng.below(rng.one_of({7U, 7U, 70U}));
    }
    const auto begin = [&](Stage stage) {
      if (!disk_.has_failed()) stage_ = stage;
      if (stage == failing) disk_.schedule_fault(fault, calls);
    };
    host_.open(begin);
    // A verification covers the whole history, and costs half as much as the rest of a round.
    if (rng.one_in(5)) verify_journal();
    begin(work);
    for (std::size_t left = rng.below(60); left > 0; --left) host_.take_random_action(rng);
    if (failing == erasure) host_.erase_tenants(rng, begin);
    if (failing <= erasure) return;
    // Without the snapshot, a close is what spares the next release a replay.
    if (failing != closing || rng.one_in(2)) {
      begin(upkeep);
      host_.engine().snapshot();
    }
    if (failing == backup) return take_backup(rng, begin);
    if (failing == upkeep) return;
    begin(closing);
    host_.close();
    begin(pruning);
    if (failing == pruning)
      prune(scratch_ / "journal", {.through = Sequence::last, .rules = host_.rules()});
  }

  // In half of the cases, the crash comes while a backup is brought up to date.
  void take_backup(Random& rng, const SimulatedHost::StageObserver& begin) {
    const auto copy = [this] {
      const std::string digest = host_.engine().digest();
      backup_digests_.insert(digest);
      incremental_backup(scratch_ / "journal", scratch_ / "backup");
      backup_digests_ = {digest};
      is_backed_up_ = true;
    };
    if (rng.one_in(2)) {
      copy();
      for (int left = 5; left > 0; --left) host_.take_random_action(rng);
    }
    begin(Stage::backup);
    try {
      copy();
    } catch (const PrunedError&) {
      require(info(scratch_ / "backup").head < host_.engine().base(),
              "a backup continues unless its next record has been pruned");
    }
  }

  void check_backup() {
    if (backup_digests_.empty()) return;
    try {
      host_.check_verifies(scratch_ / "backup", backup_digests_);
      ++statistics_->backups;
    } catch (const NotAJournal&) {
      require(!is_backed_up_, "a backup that was acknowledged is there");
    }
    backup_digests_.clear();
    is_backed_up_ = false;
    fs::remove_all(scratch_ / "backup");
    journal::File(scratch_.path(), O_RDONLY).sync();
  }

  void count(Disk::Fault fault, bool loses_power) {
    constexpr std::array faults{"a disk outage", "a failed call", "a full disk"};
    ++statistics_->crashes;
    ++statistics_->by_stage[names(stage_).at(static_cast<std::size_t>(stage_))];
    ++statistics_->by_fault[fmt::format("{}{}", faults.at(static_cast<std::size_t>(fault)),
                                        loses_power ? ", then a power loss" : "")];
  }

  unsigned seed_;
  Statistics* statistics_;
  Scratch scratch_;
  Disk disk_;
  SimulatedHost host_;
  Stage stage_{};
  std::set<std::string> backup_digests_;  // The backup may have any of them.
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
    const HostCounts& host = statistics.host;
    std::cout << fmt::format(
        "There were {} deploys, {} rollbacks and {} leaps of the clock.\n"
        "{} opens were refused and {} checkpoints were taken. {} releases lacked a state that was "
        "in use.\n"
        "{} past states were checked. {} erasures ended, and {} uptime timers outlasted a "
        "restart.\n",
        host.deploys, host.rollbacks, host.leaps, host.refusals, host.checkpoints,
        host.abandoned_deploys, host.past_states, host.erasures, host.kept_uptime_timers);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << (dynamic_cast<const BrokenGuarantee*>(&error) != nullptr
                      ? "A guarantee was broken:  "
                      : "")
              << error.what() << "\nTo repeat it: simulate 1 " << seed << '\n';
    return 1;
  }
}
