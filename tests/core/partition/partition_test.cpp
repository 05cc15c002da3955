// Checks that a replay by partition gives what a replay on one thread gives. It is part of the
// program that ThreadSanitizer runs.

#include <gmock/gmock.h>

#include <recount/detail/codec.hpp>

#include "engine/core/partition/partition_map.hpp"
#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/write/writer.hpp"
#include "tests/support/changes.hpp"
#include "tests/support/random.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using core::Replay;
using journal::Journal;

Rules all_rules() { return Rules::of<Pool, Ledger>().limit_threads(1); }

// With chunks and windows this small, resources move between partitions all the time.
core::Partitioning small_rounds(std::size_t threads) {
  return {.threads = threads,
          .is_forced = true,
          .records_in_chunk = 5,
          .chunks_per_thread = 3,
          .removed_resources_kept = 0};
}

std::unique_ptr<Journal> new_journal() {
  return std::make_unique<Journal>(journal::make_temp_store(), "a test journal");
}

// A copy of the journal's frames, in which `change` may alter any frame.
std::unique_ptr<Journal> copy_frames(const Journal& from, auto change) {
  auto copy = new_journal();
  from.read(Sequence::none, [&](const journal::Frame& frame) {
    journal::Commit commit{frame.records, std::string(frame.events),
                           std::string(frame.transitions)};
    if (frame.first == Sequence{1}) commit.catalog = from.catalog();
    change(frame, commit);
    copy->append(commit);
    return true;
  });
  return copy;
}

// Events, links by name and by incarnation, removals, timers and idempotency keys.
std::unique_ptr<Journal> host_journal(unsigned seed) {
  Random random(seed);
  const auto below = [&](std::size_t limit) { return static_cast<int>(random.below(limit)); };
  Host host(all_rules());
  for (int batch = 0; batch < 60; ++batch) {
    host.now += random.one_in(20) ? 25h : 1s * below(4);
    host->batch([&] {
      for (int left = below(16); left >= 0; --left) {
        try {
          const int action = below(change_types);
          const int one = below(24);
          std::ignore = make_change(host, action, one, random.one_in(3) ? 0 : below(24));
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): some changes throw on purpose
        }
      }
    });
  }
  host.close();
  return Journal::open(host.folder(), journal::Access::read);
}

// Writes what only a capture has: unknown times, uids, reported statuses and coverage records.
class RandomCapture {
 public:
  RandomCapture(Journal& journal, unsigned seed)
      : random_(seed), writer_(journal, all_rules(), 1'000'000) {
    for (int step = 0; step < 700; ++step) {
      now_ += 1s * random_.below(2);
      write_any();
      if (random_.one_in(8)) writer_.commit();
    }
    writer_.commit();
  }

 private:
  Name any_name(const Definition& machine) {
    return make_name(machine.name, "", std::to_string(random_.below(15)));
  }
  std::string any_uid() { return random_.one_of({"", "a", "a", "b"}); }
  std::vector<core::Link> any_links() {
    std::vector<core::Link> links;
    while (random_.one_in(3))
      links.push_back({.name = any_name(Pool::definition), .uid = any_uid()});
    return links;
  }

  void write(RecordType type, Incarnation resource, const auto& payload, core::CatalogId id = {}) {
    const Timing timing = random_.one_in(12) ? Timing::unknown : Timing::measured;
    std::ignore = writer_.write({.stamp = {now_, timing},
                                 .type = type,
                                 .resource = resource,
                                 .catalog_id = id,
                                 .payload = encode(payload)});
  }

  void write_any() {
    using Change = core::Coverage::Change;
    const Definition& machine =
        *random_.one_of({&Pool::definition, &Volume::definition, &Ledger::definition});
    const Name name = any_name(machine);
    const core::Resource* found = writer_.state_store().find(name);
    if (found == nullptr) {
      return write(RecordType::create, {},
                   core::Creation{name, any_uid(), Origin::found, {}, any_links()},
                   writer_.catalog().machine(machine));
    }
    const Incarnation resource = found->incarnation;
    const auto send = [&](std::size_t position, const auto& event) {
      write(RecordType::event, resource, event, writer_.catalog().event(machine, position));
    };
    switch (random_.below(8)) {
      case 0: return write(RecordType::link, resource, any_links());
      case 1: return write(RecordType::remove, resource, PathLost{});
      case 2: return write(RecordType::reported, resource, std::optional(Status{.generation = 1}));
      case 3:
        return write(RecordType::coverage, resource,
                     core::Coverage{random_.one_of({Change::gap, Change::listed, Change::unseen}),
                                    name.group, name.kind});
      default: break;
    }
    if (&machine == &Pool::definition) return send(0, Resized{random_.one_of({1, 2, 3})});
    if (&machine == &Ledger::definition)
      return send(
          4, Scheduled{now_ + random_.one_of({-3s, 0s, 2s, 9s}), random_.one_of({"", "again"})});
    return random_.one_in(2) ? send(0, Requested{"n"}) : send(1, Attached{"n", 1});
  }

  Random random_;
  Time now_ = start;
  core::Writer writer_;
};

std::string snapshot_at(const Journal& journal, Sequence until, const core::Partitioning& how) {
  Replay replay(journal, all_rules());
  replay.set_partitioning(how);
  replay.advance_to(until);
  return core::save_snapshot(replay.state_store());
}

bool matches_from(Replay& replay, Sequence from, const core::Partitioning& how,
                  Replay::Checks checks = Replay::Checks::at_every_checksum) {
  replay.advance_to(from);
  replay.set_partitioning(how);
  core::ChecksumVerifier checksums(replay.fold().state_store(), replay.catalog());
  return replay.matches_recorded(Sequence::last, checksums, checks) && checksums.compare().empty();
}

// Snapshots also hold the idempotency keys and the gaps, which the digest leaves out.
void expect_same_on_any_threads(const Journal& journal) {
  const Sequence middle{number(journal.head()) / 2};
  const std::string at_middle = snapshot_at(journal, middle, {});
  const std::string at_head = snapshot_at(journal, Sequence::last, {});
  for (const std::size_t threads : {2U, 5U}) {
    SCOPED_TRACE(threads);
    EXPECT_EQ(snapshot_at(journal, middle, small_rounds(threads)), at_middle);
    Replay whole(journal, all_rules());
    EXPECT_TRUE(matches_from(whole, Sequence{1}, small_rounds(threads)));
    EXPECT_EQ(core::save_snapshot(whole.state_store()), at_head);
    Replay tail(journal, all_rules());
    EXPECT_TRUE(
        matches_from(tail, middle, small_rounds(threads), Replay::Checks::left_to_the_caller));
    EXPECT_EQ(core::save_snapshot(tail.state_store()), at_head);
  }
}

TEST(Partition, AHostsJournalGivesTheSameSnapshotOnAnyNumberOfThreads) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(seed);
    expect_same_on_any_threads(*host_journal(seed));
  }
}

TEST(Partition, ACaptureGivesTheSameSnapshotOnAnyNumberOfThreads) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(seed);
    const auto journal = new_journal();
    const RandomCapture capture(*journal, seed);
    expect_same_on_any_threads(*journal);
  }
}

TEST(Partition, TheThreadsFoldEveryRecordButTheLastUnlessThereAreFew) {
  const auto journal = host_journal(1);
  Replay replay(*journal, all_rules());
  replay.advance_to(Sequence{1});
  const core::PartitionedRun run{*journal, replay.rules(), replay.catalog(), Sequence::last};
  EXPECT_TRUE(core::replay_by_partition(replay.fold(), run, {.threads = 2}));
  EXPECT_EQ(replay.state_store().head, Sequence{1});
  EXPECT_TRUE(core::replay_by_partition(replay.fold(), run, small_rounds(2)));
  EXPECT_EQ(replay.state_store().head, journal->head() - 1);
}

TEST(Partition, AWrongChecksumOrTransitionInAnyFrameIsNoticed) {
  const auto journal = host_journal(2);
  std::size_t noticed = 0;
  for (std::uint64_t record = 40; record + 40 < number(journal->head()); record += 23) {
    const auto changed = copy_frames(*journal, [&](const auto& frame, journal::Commit& commit) {
      if (number(frame.first) <= record && record <= number(frame.last()))
        (record % 2 == 0 ? commit.events : commit.transitions).back() ^= 2;
    });
    Replay on_one(*changed, all_rules());
    Replay on_three(*changed, all_rules());
    const bool matches = matches_from(on_one, Sequence{1}, {});
    EXPECT_EQ(matches_from(on_three, Sequence{1}, small_rounds(3)), matches) << record;
    noticed += matches ? 0 : 1;
  }
  EXPECT_GT(noticed, 10);
}

TEST(Partition, DamageIsReportedAtTheSameRecord) {
  const auto journal = host_journal(3);
  const auto message = [](const Journal& damaged, const core::Partitioning& how) -> std::string {
    try {
      return snapshot_at(damaged, Sequence::last, how);
    } catch (const Error& error) {
      return error.what();
    }
  };
  const auto truncated = copy_frames(*journal, [](const auto& frame, journal::Commit& commit) {
    if (frame.first > Sequence{200}) commit.events.resize(commit.events.size() / 2);
  });
  // Every partition then meets events that it cannot look up.
  const auto unnamed = copy_frames(*journal, [](const auto& /*frame*/, journal::Commit& commit) {
    commit.catalog.resize(commit.catalog.size() / 2);
  });
  for (const Journal* damaged : {truncated.get(), unnamed.get()}) {
    EXPECT_THAT(message(*damaged, {}), testing::HasSubstr("damaged: record"));
    EXPECT_EQ(message(*damaged, small_rounds(4)), message(*damaged, {}));
  }
}

// This journal is long enough to be partitioned by default.
TEST(Partition, AnImpureMachineGivesTheSameDifferencesOnAnyNumberOfThreads) {
  impure_input = 1;
  Host host(all_rules());
  host->batch([&] {
    for (int entry = 1; entry <= 2'500; ++entry) {
      for (int name = 0; name < 10; ++name) {
        const auto ledger = ensure_numbered<Ledger>(host, name);
        ledger.send(Entered{entry}).check();
        if (entry == 2'400 && name > 5) ledger.send(ImpureRead{}).check();
      }
    }
  });
  const std::string digest = host->digest();
  host.close();
  const auto journal = Journal::open(host.folder(), journal::Access::read);
  const auto verify_on = [&](std::size_t threads) {
    const core::ReplayReport report =
        core::verify_replay(*journal, all_rules().limit_threads(threads));
    std::vector<std::string> lines{report.digest};
    for (const core::ReplayDifference& difference : report.differences)
      lines.push_back(std::to_string(number(difference.sequence)) + ' ' + difference.field);
    return lines;
  };
  EXPECT_THAT(verify_on(3), testing::ElementsAre(digest));
  impure_input = 2;
  const std::vector<std::string> on_three = verify_on(3);
  EXPECT_THAT(on_three, testing::SizeIs(5));
  EXPECT_EQ(on_three, verify_on(1));
}

TEST(Partition, AFewLargeComponentsAreSpreadEvenly) {
  core::PartitionMap map(2);
  std::vector<core::Join> joins;
  const auto parent_of = [](std::uint64_t child) { return Incarnation{2 + 2 * (child % 4) * 17}; };
  for (std::uint64_t child = 1000; child < 9000; ++child)
    core::add_joins(Incarnation{child}, std::array{core::Link{.parent = parent_of(child)}}, joins);
  for (std::uint64_t child = 0; child < 4; ++child) map.add(parent_of(child), 0);
  for (const core::Join& join : joins) map.join(join);
  std::ignore = map.take_moves();
  std::size_t in_second = 0;
  for (std::uint64_t child = 1000; child < 9000; ++child) {
    ASSERT_EQ(map.partition_of(Incarnation{child}), map.partition_of(parent_of(child)));
    in_second += map.partition_of(Incarnation{child});
  }
  EXPECT_EQ(in_second, 4000);
}

TEST(Partition, ALimitOfNoThreadsIsRefused) { EXPECT_THROW(Rules().limit_threads(0), UsageError); }

}  // namespace
}  // namespace recount::test
