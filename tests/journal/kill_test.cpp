// Kills a real writer process at random moments, and checks that no acknowledged event is lost.
#include <random>
#include <sstream>
#include <thread>

#include <gtest/gtest.h>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/program.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

// Runs tests/programs/doomed_writer.cpp, which prints the number of each acknowledged entry.
class WriterProcess {
 public:
  explicit WriterProcess(const std::string& folder) : program_({"doomed_writer", folder}) {}

  void await_first_write() const {
    eventually([this] { return acknowledged() != 0; });
  }

  // Returns true if the process was still running when it was killed.
  [[nodiscard]] bool kill() { return program_.end(SIGKILL) == -SIGKILL; }

  [[nodiscard]] std::int64_t acknowledged() const {
    std::istringstream lines(program_.output());
    std::int64_t highest = 0;
    for (std::int64_t number = 0; lines >> number;) highest = std::max(highest, number);
    return highest;
  }

 private:
  Program program_;
};

// Returns the number of entries in the ledger. The ledger refuses a number that is out of order, so
// a replay without differences also proves that each entry is stored once, and in order.
std::int64_t entries_in(const std::string& folder) {
  if (!journal::Journal::exists_at(folder)) return 0;
  const auto journal = journal::Journal::open(folder, journal::Access::read);
  EXPECT_TRUE(core::verify_replay(*journal, Rules::of<Ledger>()).differences.empty());
  core::Replay replay(*journal, Rules::of<Ledger>());
  replay.seek();
  const core::Resource* ledger =
      replay.state_store().find(Name{"test.example", "Ledger", "", "books"});
  return ledger != nullptr ? static_cast<const Ledger::Data*>(ledger->instance->data())->entries
                           : 0;
}

TEST(Kill, AHundredKillsLoseNoAcknowledgedEvent) {
  const unsigned seed = std::random_device()();
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::mt19937 random(seed);
  const Scratch scratch;
  std::int64_t kept = 0;
  std::chrono::steady_clock::duration start_up = 50ms;
  for (int round = 0; round < 100; ++round) {
    // Start a new journal every ten rounds, so that some kills happen while a journal is being
    // created.
    const std::string folder = scratch / std::to_string(round / 10);
    if (round % 10 == 0) kept = 0;
    const auto began = std::chrono::steady_clock::now();
    WriterProcess writer(folder);
    const bool while_starting = round % 5 == 0;
    if (!while_starting) {
      writer.await_first_write();
      start_up = std::chrono::steady_clock::now() - began;
    }
    const double fraction = std::uniform_real_distribution()(random);
    std::this_thread::sleep_for(fraction * (while_starting ? start_up : 30ms));
    ASSERT_TRUE(writer.kill()) << "the writer stopped by itself in round " << round;

    ASSERT_TRUE(while_starting || writer.acknowledged() > kept);
    const std::int64_t acknowledged = std::max(kept, writer.acknowledged());
    kept = entries_in(folder);
    ASSERT_GE(kept, acknowledged) << "round " << round;
    ASSERT_LE(kept, acknowledged + 5) << "round " << round;
    ASSERT_TRUE(kept % 10 == 0 || kept % 10 >= 5) << "part of a batch was kept: " << kept;
  }
}

TEST(Kill, AConcurrentReaderSeesEveryAcknowledgedEvent) {
  const Scratch scratch;
  WriterProcess writer(scratch / "journal");
  writer.await_first_write();
  for (int reading = 0; reading < 5; ++reading) {
    const std::int64_t acknowledged = writer.acknowledged();
    EXPECT_NO_THROW(EXPECT_GE(entries_in(scratch / "journal"), acknowledged));
  }
  EXPECT_TRUE(writer.kill());
}

}  // namespace
}  // namespace recount::test
