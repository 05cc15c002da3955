// Interrupts a migration and a prune at each of their system calls in turn, on the simulated disk.
#include <fcntl.h>

#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "journal/base/file.hpp"
#include "tests/simulation/disk.hpp"
#include "tests/support/frozen_journal.hpp"
#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using Step = std::function<void(const std::string& folder)>;

// Uses only calls that the simulated disk sees.
void copy_durably(const fs::path& from, const fs::path& to) {
  fs::create_directory(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path copy = to / entry.path().filename();
    if (entry.is_directory()) {
      copy_durably(entry, copy);
      continue;
    }
    const journal::File file(copy, O_WRONLY | O_CREAT);
    file.write(0, read_file(entry));
    file.sync();
  }
  journal::File(to, O_RDONLY).sync();
  journal::File(to.parent_path(), O_RDONLY).sync();
}

// Runs `work` on copies of the journal, and stops the disk one call later each time, until `work`
// finishes. The power then fails, and `check` gets the result. Returns the number of crashes.
unsigned crash_at_each_call(const std::string& original, const Step& work,
                            const std::function<void(const std::string&, Disk&)>& check) {
  for (unsigned calls = 0;; ++calls) {
    SCOPED_TRACE("after " + std::to_string(calls) + " calls");
    const Scratch scratch;
    Disk disk(scratch.path());
    copy_durably(original, scratch / "j");
    disk.seed(calls);
    disk.schedule_fault(Disk::Fault::outage, calls);
    try {
      work(scratch / "j");
    } catch (const IoError&) {
      if (!disk.has_failed()) throw;
    }
    const bool has_crashed = disk.has_failed();
    disk.clear_fault();
    disk.lose_power();
    check(scratch / "j", disk);
    if (!has_crashed || testing::Test::HasFailure()) return calls;
  }
}

void migrate(const std::string& folder) {
  const auto journal = journal::Journal::open(folder, journal::Access::write);
  journal->start_writing();
  journal->close();
}

void expect_migration_survives(const std::string& original) {
  const Sequence head = info(original).head;
  const auto check = [&](const std::string& folder, Disk& /*disk*/) {
    EXPECT_EQ(journal::Journal::open(folder, journal::Access::read)->head(), head);
    migrate(folder);
    const auto migrated = journal::Journal::open(folder, journal::Access::read);
    EXPECT_EQ(migrated->format(), 2);
    EXPECT_EQ(migrated->head(), head);
  };
  EXPECT_GT(crash_at_each_call(original, migrate, check), 20);
}

TEST(CrashPoints, MigratingAJournalThatWasNotClosed) {
  const Scratch scratch;
  expect_migration_survives(unpack_format_1(scratch, "host-unclosed"));
}

TEST(CrashPoints, MigratingAClosedJournalThatLostItsHeadMark) {
  const Scratch scratch;
  const std::string folder = unpack_format_1(scratch, "host");
  fs::remove(folder + "/HEAD");
  expect_migration_survives(folder);
}

TEST(CrashPoints, RepeatingAnInterruptedPruneErases) {
  constexpr const char* secret = "SECRET-OF-A-TENANT";
  Host host(ledger_rules());
  const Sequence removal = host->create<Volume>("", secret).remove().sequence;
  host->batch([&] { host->create<Volume>("", "first").send(Requested{"n"}).check(); });
  const std::string digest = host->digest();
  host.close();
  const auto erase = [&](const std::string& folder) {
    prune(folder, {.through = removal + 1, .rules = ledger_rules()});
  };
  const auto check = [&](const std::string& folder, Disk& disk) {
    EXPECT_EQ(digest_at(folder), digest);
    erase(folder);
    disk.lose_power();
    EXPECT_THAT(files_holding(folder, secret), testing::IsEmpty());
    const Verification checked = verify(folder, ledger_rules());
    EXPECT_TRUE(checked.is_sound());
    EXPECT_EQ(checked.digest, digest);
  };
  EXPECT_GT(crash_at_each_call(host.folder(), erase, check), 100);
}

}  // namespace
}  // namespace recount::test
