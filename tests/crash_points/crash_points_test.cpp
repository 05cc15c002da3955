// Interrupts a migration, a prune and an import at each of their system calls, on the simulated
// disk.
#include <fcntl.h>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "engine/capture/import.hpp"
#include "engine/core/admin/prune.hpp"
#include "engine/incident/why/kept_observations.hpp"
#include "engine/kinds/built_in.hpp"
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

// Runs `work` on copies of the journal, and stops the disk `stride` calls later each time, until
// `work` finishes. After an outage the power fails, and `check` gets the result. Returns the number
// of crashes.
unsigned crash_at_each_call(const std::string& original, const Step& work,
                            const std::function<void(const std::string&, Disk&)>& check,
                            Disk::Fault fault = Disk::Fault::outage, unsigned stride = 1) {
  for (unsigned calls = 0;; calls += stride) {
    SCOPED_TRACE("after " + std::to_string(calls) + " calls");
    const Scratch scratch;
    Disk disk(scratch.path());
    copy_durably(original, scratch / "j");
    disk.seed(calls);
    disk.schedule_fault(fault, calls);
    try {
      work(scratch / "j");
    } catch (const IoError&) {
      if (!disk.has_failed()) throw;
    }
    const bool has_crashed = disk.has_failed();
    disk.clear_fault();
    if (fault == Disk::Fault::outage) disk.lose_power();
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

// A made-up watch stream of ConfigMaps, all created on that day of January 2030.
std::string config_maps(int count, int day) {
  std::string lines;
  for (int index = 0; index < count; ++index) {
    lines += fmt::format(
        R"({{"type":"ADDED","object":{{"kind":"ConfigMap","metadata":{{"name":"c{0}-{1}",)"
        R"("creationTimestamp":"2030-01-0{0}T00:00:00Z"}}}}}})"
        "\n",
        day, index);
  }
  return lines;
}

void import_file(const std::string& file, journal::Journal& journal) {
  const capture::AdapterRegistry adapters = kinds::built_in_adapters();
  capture::import({.sources = {file}}, adapters, adapters.rules(), journal);
}

void import_into(const std::string& file, const std::string& folder) {
  const auto journal = journal::Journal::open(folder, journal::Access::write);
  import_file(file, *journal);
  journal->close();
}

void prune_capture(const std::string& folder, Sequence last) {
  const Rules rules = kinds::built_in_adapters().rules();
  core::prune_journal(
      folder, {.through = last, .rules = rules},
      incident::kept_observations(rules, kinds::diagnosers(), kinds::built_in_kinds()));
}

// A hash of all that a reader can get from the journal, apart from how it is divided into frames.
std::string contents_of(const std::string& folder) try {
  const auto journal = journal::Journal::open(folder, journal::Access::read);
  std::string bytes = journal->import_note();
  for (const std::string& entry : journal->catalog()) bytes += entry;
  journal->read_attachments(Sequence::none, [&](Sequence sequence, std::string_view attachment) {
    bytes += std::to_string(number(sequence)).append(attachment);
    return true;
  });
  std::uint64_t records = 0;
  journal->read(Sequence::none, [&](const journal::Frame& frame) {
    records += frame.records;
    return true;
  });
  return fmt::format("{} records, {:x}", records, journal::hash(bytes));
} catch (const NotAJournal&) {
  return "nothing";
}

class InterruptedImport : public testing::Test {
 protected:
  // Returns a copy of the journal, into which the file has been imported without interruption.
  [[nodiscard]] std::string with_import(const std::string& original, const std::string& file) {
    std::string copy = scratch / std::to_string(++copies);
    fs::copy(original, copy, fs::copy_options::recursive);
    import_into(file, copy);
    return copy;
  }

  // After each fault, the journal is as before or has the whole import, and can be imported into.
  void expect_atomic(const std::string& original, const std::string& file, Disk::Fault fault,
                     unsigned stride) {
    const std::string before = contents_of(original);
    const std::string whole = contents_of(with_import(original, file));
    const std::string other = contents_of(with_import(original, small));
    unsigned undone = 0;
    const auto check = [&](const std::string& folder, Disk& /*disk*/) {
      const std::string found = contents_of(folder);
      if (found == whole) return;
      ASSERT_EQ(found, before);
      const bool is_repeated = ++undone % 2 == 0 && file != large;
      import_into(is_repeated ? file : small, folder);
      EXPECT_EQ(contents_of(folder), is_repeated ? whole : other);
    };
    crash_at_each_call(
        original, [&](const std::string& folder) { import_into(file, folder); }, check, fault,
        stride);
    EXPECT_GT(undone, 5);
  }

  // Imports the large file up to its first commit, runs `meanwhile`, and then throws.
  void stop_half_way(journal::Journal& journal, const std::function<void()>& meanwhile) const {
    const capture::AdapterRegistry adapters = kinds::built_in_adapters();
    const auto progress = [&](std::string_view phase, auto... /*counts*/) {
      if (phase != "writing") return;
      meanwhile();
      throw std::runtime_error("stopped");
    };
    EXPECT_THROW(capture::import({.sources = {large}, .progress = progress}, adapters,
                                 adapters.rules(), journal),
                 std::runtime_error);
  }

  [[nodiscard]] std::string empty_folder() const {
    fs::create_directory(scratch / "empty");
    return scratch / "empty";
  }

  Scratch scratch;
  int copies = 0;
  std::string first = scratch.write("first.json", config_maps(5, 1));
  std::string lossy = scratch.write("lossy.json", config_maps(5, 2) + "{\"cut");
  // It takes two commits, and is compacted after the first.
  std::string large = scratch.write("large.json", config_maps(4200, 2) + "{\"cut");
  std::string small = scratch.write("small.json", config_maps(3, 3));
};

TEST_F(InterruptedImport, IntoANewJournal) {
  expect_atomic(empty_folder(), lossy, Disk::Fault::outage, 1);
}

TEST_F(InterruptedImport, OfSeveralCommits) {
  expect_atomic(with_import(empty_folder(), first), large, Disk::Fault::outage, 7);
}

TEST_F(InterruptedImport, IntoFormat1OnAFullDisk) {
  expect_atomic(unpack_format_1(scratch, "imported"), lossy, Disk::Fault::full, 3);
}

TEST_F(InterruptedImport, WhileItDiscardsAnotherOne) {
  const std::string folder = with_import(empty_folder(), first);
  stop_half_way(*journal::Journal::open(folder, journal::Access::write), [] {});
  expect_atomic(folder, lossy, Disk::Fault::outage, 3);
}

TEST_F(InterruptedImport, IsSeenByNoReader) {
  const std::string folder = with_import(empty_folder(), first);
  const std::string before = contents_of(folder);
  const Sequence head = info(folder).head;
  const std::string other = contents_of(with_import(folder, small));
  const std::string whole = contents_of(with_import(folder, large));
  const auto expect_unchanged = [&](const std::string& copy) {
    EXPECT_EQ(contents_of(folder), before);
    EXPECT_EQ(info(folder).head, head);
    EXPECT_EQ(journal::Journal::read_acknowledged_head(folder), head);
    EXPECT_TRUE(verify(folder, Rules()).is_sound());
    backup(folder, scratch / copy, Rules());
    EXPECT_EQ(contents_of(scratch / copy), before);
  };
  const auto expect_repair_gives = [&](const std::string& copy, const std::string& contents) {
    EXPECT_TRUE(repair(folder, scratch / copy).is_whole());
    EXPECT_EQ(contents_of(scratch / copy), contents);
  };
  stop_half_way(*journal::Journal::open(folder, journal::Access::write),
                [&] { expect_unchanged("during"); });
  expect_unchanged("after");
  expect_repair_gives("repaired", before);
  EXPECT_EQ(contents_of(with_import(folder, large)), whole);
  import_into(small, folder);
  expect_repair_gives("repaired again", other);
}

TEST_F(InterruptedImport, LeavesANewJournalRefusedUntilItIsRepeated) {
  const std::string folder = scratch / "new";
  const auto is_refused =
      testing::ThrowsMessage<NotAJournal>(testing::HasSubstr("repeat the import"));
  const auto journal = journal::Journal::open(folder, journal::Access::write);
  stop_half_way(*journal, [&] { EXPECT_THAT([&] { return info(folder); }, is_refused); });
  EXPECT_EQ(journal->head(), Sequence::none);
  EXPECT_THAT([&] { return verify(folder, Rules()); }, is_refused);
  import_file(large, *journal);
  EXPECT_EQ(contents_of(folder), contents_of(with_import(empty_folder(), large)));
}

TEST(CrashPoints, APruneErasesTheAttachmentsThatAnEarlierOneKept) {
  Host host(ledger_rules());
  const Sequence end = host->create<Volume>("", "first").remove().sequence;
  host.close();
  const auto prune_keeping = [](const std::string& folder, Sequence last, std::string_view text) {
    core::prune_journal(folder, {.through = last, .rules = ledger_rules()},
                        [&](const journal::Journal& /*journal*/, Sequence base,
                            const journal::AttachmentVisitor& keep) { keep(base, text); });
  };
  prune_keeping(host.folder(), end - 1, "SUPERSEDED");
  ASSERT_THAT(files_holding(host.folder(), "SUPERSEDED"), testing::Not(testing::IsEmpty()));
  const Step prune_all = [&](const std::string& folder) {
    prune_keeping(folder, end, "CURRENT-ONE");
  };
  crash_at_each_call(
      host.folder(), prune_all,
      [&](const std::string& folder, Disk& disk) {
        prune_all(folder);
        disk.lose_power();
        EXPECT_THAT(files_holding(folder, "SUPERSEDED"), testing::IsEmpty());
        EXPECT_THAT(files_holding(folder, "CURRENT-ONE"), testing::Not(testing::IsEmpty()));
      },
      Disk::Fault::outage, 5);
}

TEST(PruningACapture, KeepsNothingThatIsSupersededOrRemoved) {
  const Scratch scratch;
  const auto change = [](std::string_view type, std::string_view name, std::string_view label,
                         int version) {
    return fmt::format(
        R"({{"type":"{0}","object":{{"kind":"ConfigMap","metadata":{{"name":"{1}","uid":"{1}",)"
        R"("resourceVersion":"{3}","labels":{{"state":"{2}"}}}}}}}})"
        "\n",
        type, name, label, version);
  };
  const std::string folder = scratch / "j";
  const auto import_and_prune = [&](const std::string& lines) {
    import_into(scratch.write("watch.json", lines), folder);
    prune_capture(folder, Sequence::last);
    std::string kept;
    journal::Journal::open(folder, journal::Access::read)
        ->read_attachments(Sequence::none, [&](Sequence /*sequence*/, std::string_view bytes) {
          kept += bytes;
          return true;
        });
    return kept;
  };
  using testing::HasSubstr;
  EXPECT_THAT(import_and_prune(change("ADDED", "a", "old", 1) + change("ADDED", "doomed", "x", 2)),
              AllOf(HasSubstr("old"), HasSubstr("doomed")));
  EXPECT_THAT(
      import_and_prune(change("MODIFIED", "a", "new", 3) + change("DELETED", "doomed", "x", 4)),
      AllOf(HasSubstr("new"), Not(HasSubstr("old")), Not(HasSubstr("doomed"))));
}

}  // namespace
}  // namespace recount::test
