// Checks that the state depends only on the records, and not on how they were written or read.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <recount/detail/codec.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/write/engine_impl.hpp"
#include "tests/support/changes.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

// A random step: the action, the numbers of the two resources that it uses, and a value from which
// `delay_of` computes the time that passes before the step.
using Step = std::tuple<int, int, int, int>;

// Half of the steps have no delay, and so can share a batch with the step before. A few steps wait
// long enough for idempotency keys to expire.
std::chrono::seconds delay_of(const Step& step) {
  if (std::get<3>(step) == 39) return 25h;
  return std::chrono::seconds(std::max(0, std::get<3>(step) - 20));
}

void take_steps(Host& host, std::span<const Step> steps, bool in_batch = false) {
  for (const Step& step : steps) {
    const auto& [action, one, other, lateness] = step;
    if (!in_batch) host.now += delay_of(step);
    try {
      std::ignore = make_change(host, action, one, other);
    } catch (const MachineError&) {  // NOLINT(bugprone-empty-catch): some steps throw on purpose
    } catch (const UsageError&) {    // NOLINT(bugprone-empty-catch): a key of a removed volume
    }
  }
}

template <class Integer>
rc::Gen<Integer> below(Integer limit) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Integer>(0, limit));
}

rc::Gen<std::vector<Step>> random_steps() {
  return rc::gen::container<std::vector<Step>>(
      rc::gen::tuple(below(change_types), below(3), below(3), below(40)));
}

// Everything that a rollback must restore. The digest covers only the resources.
auto observable_state(Host& host) {
  std::string head_and_keys;
  std::vector<Sequence> last_changes;
  std::size_t catalog_size = 0;
  core::EngineImpl::of(*host).read([&](const core::StateStore& state) {
    head_and_keys = encode(state.head) + encode(state.time);
    for (std::size_t position = 0; position < state.idempotency_keys.size(); ++position) {
      if (const auto* key = state.idempotency_keys.valid_at(position, state.head, state.time))
        head_and_keys += encode(*key);
    }
    for (const core::Resource* resource : state.sorted_by_incarnation())
      last_changes.push_back(resource->changed);
    catalog_size = core::EngineImpl::of(*host).catalog().size();
    return state.head;
  });
  return std::tuple(host->digest(), host->next_deadline(), head_and_keys, last_changes,
                    catalog_size);
}

// Takes random steps in a batch, throws out of the batch, and checks that nothing has changed.
void roll_back_random_batch(Host& host) {
  struct Abort {};
  const std::vector<Step> steps = *rc::gen::scale(0.2, random_steps());
  host->tick();  // A batch first fires the timers that are due, and a rollback does not undo that.
  const auto before = observable_state(host);
  RC_ASSERT_THROWS_AS(host->batch([&] {
    take_steps(host, steps, true);
    throw Abort();
  }),
                      Abort);
  RC_ASSERT(observable_state(host) == before);
}

// One line for each record in the journal, with the fields that the record changed.
std::vector<std::string> describe_records(Host& host) {
  std::vector<std::string> lines;
  Subscription records = host->subscribe(Sequence::none);
  while (const std::optional<JournalEntry> entry = records.next()) {
    std::string line = format_time(entry->time) + ' ' + to_string(entry->name) + ' ' + entry->event;
    for (const JournalEntry::Transition& transition : entry->transitions)
      line += ' ' + to_string(transition.name) + '.' + transition.field;
    lines.push_back(std::move(line));
  }
  return lines;
}

// A failure prints the seed; RC_PARAMS="seed=N" repeats it.
TEST(Determinism, BatchesRollbacksSnapshotsAndRestartsGiveTheSameDigest) {
  EXPECT_TRUE(rc::check([] {
    const Rules rules = Rules::of<Pool, Ledger>();
    const std::vector<Step> steps = *random_steps();

    Host unbatched(rules);
    take_steps(unbatched, steps);
    const std::string expected_digest = unbatched->digest();
    unbatched.reopen(rules);
    RC_ASSERT(unbatched->digest() == expected_digest);

    Host batched(rules);
    for (std::span rest(steps); !rest.empty();) {
      std::size_t size = 1;
      while (size < rest.size() && delay_of(rest[size]) == 0s) ++size;
      batched.now += delay_of(rest.front());
      if (*below(3) == 0) roll_back_random_batch(batched);
      const std::size_t split = *below(size + 1);
      batched->batch([&] {
        take_steps(batched, rest.first(split), true);
        if (*below(3) == 0) roll_back_random_batch(batched);
        take_steps(batched, rest.subspan(split, size - split), true);
      });
      rest = rest.subspan(size);
      if (*below(3) == 0) batched->snapshot();
      if (*below(3) == 0) batched.reopen(rules);
    }
    RC_ASSERT(batched->digest() == expected_digest);
    RC_ASSERT(describe_records(batched) == describe_records(unbatched));
    batched->snapshot();
    batched.close();

    const auto journal = journal::Journal::open(batched.folder(), journal::Access::read);
    core::Replay from_snapshot(*journal, rules);
    from_snapshot.seek();
    RC_ASSERT(from_snapshot.restored_from() == journal->head());
    RC_ASSERT(core::digest(from_snapshot.state_store()) == expected_digest);

    const core::ReplayReport from_first = core::verify_replay(*journal, rules);
    RC_ASSERT(from_first.digest == expected_digest);
    RC_ASSERT(from_first.differences.empty());

    // A reader that has none of the machines sees the same statuses, whether it loads the snapshot
    // or follows the recorded transitions.
    core::Replay recorded(*journal, Rules());
    recorded.seek();
    core::Replay from_transitions(*journal, Rules());
    from_transitions.walk(Sequence::last, [](const core::Replay::Step& /*step*/) {});
    RC_ASSERT(recorded.restored_from() == journal->head());
    RC_ASSERT(core::digest(recorded.state_store()) == core::digest(from_transitions.state_store()));
    for (const core::Resource* resource : from_snapshot.state_store().sorted_by_name()) {
      const core::StateStore& state_store = from_transitions.state_store();
      RC_ASSERT(state_store.status_of(*state_store.find(resource->name)) ==
                from_snapshot.state_store().status_of(*resource));
    }
  }));
}

TEST(Determinism, TheDigestTellsStatesApart) {
  Host one(Rules::of<Volume>());
  Host other(Rules::of<Volume>());
  ASSERT_EQ(ensure_numbered<Volume>(one, 0).send(Requested{"n1"}), Outcome::applied);
  ASSERT_EQ(ensure_numbered<Volume>(other, 0).send(Requested{"n2"}), Outcome::applied);
  EXPECT_NE(one->digest(), other->digest());
}

TEST(Determinism, ReplayCatchesAnImpureMachine) {
  const Rules rules = Rules::of<Ledger>();
  Host host(rules);
  impure_input = 5;
  ASSERT_EQ(host->create<Ledger>("bank", "books").send(ImpureRead{}), Outcome::applied);
  host.close();
  EXPECT_EQ(run_tool({"replay", "-f", host.folder()}, rules).exit, 0);

  for (const std::int64_t later : {7, 0}) {
    impure_input = later;
    const ToolResult printed = run_tool({"replay", "-f", host.folder()}, rules);
    EXPECT_EQ(printed.exit, 1);
    EXPECT_THAT(printed.out, testing::ContainsRegex("@3 +Ledger/bank/books +balance +5 +" +
                                                    std::to_string(later)));
    const nlohmann::json expected{{"sequence", 3},      {"group", "test.example"},
                                  {"kind", "Ledger"},   {"namespace", "bank"},
                                  {"name", "books"},    {"uid", ""},
                                  {"field", "balance"}, {"recorded", 5},
                                  {"replayed", later},  {"sameRules", true}};
    EXPECT_EQ(run_tool_json({"replay", "-f", host.folder()}, rules)["differences"].back(),
              expected);
  }
}

}  // namespace
}  // namespace recount::test
