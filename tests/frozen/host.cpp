// With no argument it runs its tests. Otherwise:
//   write FOLDER [pruned]   makes a journal
//   resume FOLDER           checks one that an earlier release made, and adds to it
//   tool ARGUMENT...        is this host's own `recount`
#include <unistd.h>

#include <atomic>
#include <sstream>

#include <gmock/gmock.h>

#include <recount/cli.hpp>
#include <recount/explorer.hpp>
#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>
#include <recount/upkeep.hpp>

#include "kinds.hpp"

namespace frozen {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

template <class... Thrown>
constexpr bool are_errors = (std::is_base_of_v<Error, Thrown> && ...);
static_assert(are_errors<UsageError, IoError, DamageError, PrunedError, NotAJournal, JournalInUse,
                         VersionError, MachineError, OutcomeError>);
static_assert(std::is_base_of_v<std::runtime_error, Error> &&
              std::is_base_of_v<IoError, OutcomeUnknown>);

std::string printed(const auto&... values) {
  std::ostringstream out;
  ((out << values << ' '), ...);
  return out.str();
}

struct Host : testing::Test {
  ~Host() override { std::filesystem::remove_all(scratch); }

  std::filesystem::path scratch =
      std::filesystem::temp_directory_path() / ("recount-frozen-" + std::to_string(getpid()));
  std::filesystem::path folder = (std::filesystem::create_directory(scratch), scratch / "journal");
};

TEST(Values, AreNamedAndPrinted) {
  const Name name{.group = "a.example", .kind = "Thing", .space = "team", .name = "one"};
  EXPECT_TRUE(name == make_name("a.example/Thing", "team", "one") && is_of_kind(name, "Thing"));
  EXPECT_EQ(printed(name, to_string(name)), "Thing/team/one Thing/team/one ");
  EXPECT_EQ(printed(Truth::no, Health::unknown, Health::current, Health::in_progress,
                    Health::terminating),
            "False Unknown Current InProgress Terminating ");
  EXPECT_EQ(from_name<Grade>(name_of(Grade::fine)), Grade::fine);
  EXPECT_EQ(printed(Origin::born, Origin::found, Timing::estimated, Waited::gone),
            "born found estimated gone ");
  const Time time = parse_time("2026-01-01 10:00:00").value();
  EXPECT_EQ(format_time(later_by(time, 1500ms)), "2026-01-01T10:00:01.500Z");
  EXPECT_EQ((Stamp{.time = time, .timing = Timing::measured}.known()), time);
  EXPECT_EQ(number(Sequence::none + 3 - 1), Sequence::last - (Sequence::last - 2));

  Rules rules = Rules::of<Crate>().add(Depot::definition).choose(strict.name);
  EXPECT_THAT(rules.machines(), ElementsAre(rules.find(Crate::kind), &Depot::definition));
  EXPECT_TRUE(rules.has_chosen("strict"));
  EXPECT_THROW(rules.choose("lax"), UsageError);
}

TEST_F(Host, Sends) {
  Engine engine(folder, {.rules = Rules::of<Depot>(),
                         .clock = {},
                         .most_queued_bytes = 1000,
                         .sync = true,
                         .snapshot_interval = 1000,
                         .retention = {.age = 24h, .bytes = 1'000'000'000}});
  EXPECT_THROW(Engine(folder, {}), JournalInUse);
  const Handle<Crate> crate =
      engine.create<Crate>(make_name(Crate::kind, "yard", "a"), Ordered{.count = 3});
  EXPECT_TRUE(engine.ensure<Crate>("yard", "a") == crate &&
              engine.ensure<Crate>(crate.name()) == crate &&
              engine.find<Crate>(crate.name()) == crate);

  const Outcome first = crate.send(
      Filled{1},
      {.expected_version = crate.version(), .expected_generation = Generation{2}, .key = "k"});
  EXPECT_TRUE(first.code == Outcome::Code::applied && first.accepted() &&
              first.sequence == crate.version());
  EXPECT_EQ(crate.send(Filled{0}), Outcome::unchanged);
  EXPECT_EQ(crate.send(Filled{1}, SendOptions{.expected_version = Sequence{1}}), Outcome::conflict);
  const Outcome refusal = crate.send(Ordered{});
  EXPECT_THAT(printed(refusal), HasSubstr(refusal.why));
  EXPECT_THAT([&] { refusal.check(); }, testing::Throws<OutcomeError>(testing::Property(
                                            &OutcomeError::code, Outcome::refused)));
  EXPECT_THROW(crate.send(Dropped{}).check(), MachineError);

  const PendingOutcome pending = crate.post(Filled{1}, {});
  engine.flush();
  EXPECT_TRUE(pending.is_durable() && pending.get() == Outcome::applied);
  const auto depot = engine.create<Depot>("yard", "main");
  engine.batch([&] { crate.link<Depot>(depot.name()).check(); });
  EXPECT_EQ(crate.parents<Depot>().at(0).handle, depot);
  crate.unlink<Depot>().check();
  crate.link(depot).check();
  EXPECT_THAT(depot.children<Crate>(), SizeIs(1));
  crate.unlink(depot).check();

  const Counters counters = engine.counters();
  EXPECT_GE(counters.records, number(engine.head() - 1));
  EXPECT_TRUE(counters.bytes > 0 && counters.syncs > 0 &&
              counters.sync_time >= counters.slowest_sync && counters.stalls <= counters.records);
  EXPECT_THAT((std::array{counters.unchanged, counters.refusals, counters.conflicts,
                          counters.repeats, counters.unsynced_records, counters.resources}),
              ElementsAre(1, 1, 1, 0, 0, 2));
  EXPECT_TRUE(engine.next_deadline() > engine.now() && engine.skew() == Duration() &&
              engine.base() == Sequence::none);
  const AnyHandle any = crate;
  any.remove(any.version()).check();
  EXPECT_TRUE(!any.exists() && crate.send(Filled{1}) == Outcome::gone);
  engine.close();
  EXPECT_THROW(engine.flush(), UsageError);
}

TEST(Kit, Reads) {
  TestKit kit(Rules::of<Depot>());
  const auto crate =
      kit->create<Crate>("yard", "a", Ordered{.count = 1, .is_urgent = true, .note = "soon"});
  kit.advance(1min);
  const View<Crate> view = kit->list<Crate>({.kind = "Crate",
                                             .space = "yard",
                                             .name = "a",
                                             .state = "Late",
                                             .condition = "Ready",
                                             .status = Truth::no})
                               .at(0);
  EXPECT_TRUE(view.handle == crate && view.name.name == "a" && view.version == crate.version() &&
              view.created == TestKit::start && view.data.order.count == 1 &&
              !view.summary.is_full);
  const Status& status = view.status;
  EXPECT_THAT(status.states, ElementsAre("Late", "Fresh"));
  EXPECT_TRUE(status.is_in("Late") && !status.is_true("Ready") && status.is_up_to_date("Ready") &&
              status.generation == 2 && status.desired == 1 && status.count("filled") == 0);
  EXPECT_THAT(status.counts, ElementsAre(Count{.name = "filled", .value = 0}));
  EXPECT_THAT(status.notes, ElementsAre("it is urgent"));
  EXPECT_EQ(printed(status.health, status.reason, status.message), "InProgress   ");
  EXPECT_EQ(*status.condition("Ready"), (Condition{.type = "Ready",
                                                   .status = Truth::no,
                                                   .reason = "Late",
                                                   .message = "soon",
                                                   .observed_generation = 2,
                                                   .last_transition = kit.now()}));
  EXPECT_EQ(find_condition(status.conditions, "Gone"), nullptr);
  EXPECT_THAT(view, testing::AllOf(LacksCondition("Gone"),
                                   HasCondition("Ready", Truth::no, "Late", "soon")));
  EXPECT_THAT(printed(view, crate, status, view.version), HasSubstr("Late"));

  EXPECT_EQ(crate.wait_for("Ready", 0s, Truth::yes, std::stop_token()), Waited::timed_out);
  EXPECT_EQ(crate.wait_until([](const Status& now) { return now.is_in("Late"); }, 1s), Waited::met);
  const Past past = kit->at(crate.version());
  EXPECT_TRUE(past.head() == crate.version() &&
              past.find<Crate>(crate.name())->status.is_in("Filling"));
  EXPECT_THAT(kit->at(kit.now()).list<Crate>(Filter{.state = "Late"}), SizeIs(1));
  const HistoryEntry last = crate.history().back();
  EXPECT_TRUE(last.type == RecordType::tick && last.event == "Overdue" && last.status == status);
  const JournalEntry::Transition change = last.transitions.at(0);
  EXPECT_TRUE(change.name == crate.name() && change.incarnation == crate.incarnation() &&
              change.timer == "Overdue" && change.child == Incarnation{});
  EXPECT_EQ(change.field + std::get<std::string>(change.value), "stateLate");

  Subscription news = kit->subscribe(crate.incarnation());
  const JournalEntry entry = news.next(1s, std::stop_token()).value();
  EXPECT_TRUE(entry.sequence == news.position() && entry.time == TestKit::start &&
              entry.type == RecordType::event && entry.name == crate.name() &&
              entry.incarnation == crate.incarnation() && entry.as<Ordered>()->is_urgent);
  kit->subscribe("billing", entry.sequence).acknowledge();
  EXPECT_EQ(kit->cursors().at("billing"), entry.sequence);
  kit->drop_cursor("billing");
}

TEST(Kit, Reconciles) {
  int passes = 0;
  TestKit kit(Rules::of<Depot>(), [&](Runtime& runtime) {
    runtime.reconcile<Crate>([&](Pass<Crate>& pass) {
      if (++passes == 1) throw std::runtime_error("not yet");
      if (passes == 2) return Next::backoff();
      if (pass.status.is_in("Full") || pass.stop.stop_requested()) return Next::done();
      pass.send(Filled{1});
      pass.send_result(Filled{1});
      return pass.engine.now() < TestKit::start + 1s ? Next::after(1s) : Next::again();
    });
  });
  const auto crate = kit->create<Crate>("yard", "a", Ordered{.count = 6});
  EXPECT_EQ(kit.run_until_idle(), 1);
  EXPECT_TRUE(kit.runtime().next_due());
  const Runtime::Failure failure = kit.failures().at(0);
  EXPECT_TRUE(failure.name == crate.name() && failure.what == "not yet" && failure.exception &&
              failure.in_a_row == 1);
  kit.advance(2s);
  const Runtime::Counters counters = kit.runtime().counters();
  EXPECT_THAT((std::array{counters.passes, counters.failures, counters.conflicts, counters.queued,
                          counters.delayed}),
              ElementsAre(passes, 1, 0, 0, 0));
  const std::string digest = kit->digest();
  kit.restart(1min);
  EXPECT_EQ(kit->digest(), digest);
  kit.restart(Rules::of<Depot>().choose("strict"));
  EXPECT_THAT(crate, HasCount("filled", 6));
}

TEST_F(Host, RunsWorkers) {
  Engine engine(folder, {.rules = Rules::of<Crate>()});
  std::atomic<int> failures = 0;
  Runtime runtime(engine, {.on_failure = [&](const Runtime::Failure& /*failure*/) { ++failures; },
                           .clock = {}});
  runtime.reconcile<Crate>(
      {.workers = 2, .backoff = Backoff{.first = 1ms, .longest = 1s}, .kind = "Crate"},
      [](Pass<Crate>& pass) {
        if (pass.status.is_in("Filling")) pass.handle.send(Filled{1}).check();
        return Next::done();
      });
  const auto crate = engine.create<Crate>("yard", "a", Ordered{.count = 1});
  runtime.start();
  runtime.wake(crate);
  EXPECT_EQ(crate.wait_for("Ready", 5min), Waited::met);
  runtime.stop();
  EXPECT_LE(runtime.run_until_idle(), 1);
  EXPECT_EQ(failures, 0);
}

TEST(Kit, Explores) {
  const Exploration found =
      Explorer::of<Crate>({.seed = 1,
                           .walks = 30,
                           .steps = 20,
                           .words = {"soon"},
                           .profiles = {"strict"},
                           .observes = false})
          .example<Crate>(Ordered{.count = 1})
          .invariant<Crate>("it stays empty",
                            [](const Crate::Data& /*crate*/, const Status& status) {
                              return status.is_in("Empty");
                            })
          .run();
  EXPECT_TRUE(found.rows > found.rows_never_taken.size() && found.states_never_reached.size() < 6);
  EXPECT_THAT(found.broken, testing::Contains(testing::AllOf(
                                testing::Field(&Exploration::Breach::invariant, "it stays empty"),
                                testing::Field(&Exploration::Breach::steps, SizeIs(1)))));
  EXPECT_THAT(printed(found), HasSubstr("it stays empty"));
}

TEST_F(Host, LooksAfterItsJournal) {
  write_journal(folder, false);
  const Rules rules = all_rules().choose("strict");
  const JournalInfo about = info(folder);
  EXPECT_TRUE(about.format >= 1 && !about.has_writer && about.base == Sequence::none &&
              about.first_time < about.last_time && about.records.at("event") > 9000 &&
              about.resources.at(std::string(Depot::kind)) == 1 &&
              about.cursors.at("billing") < about.head && about.bytes > about.bytes_by_part.size());
  const JournalInfo::Machine machine = about.rulesets.at(1).machines.at(0);
  EXPECT_TRUE(about.rulesets.at(1).since > Sequence{1} && machine.name == "Pod" &&
              machine.revision > 0 && machine.profiles.empty());

  const Verification copy = backup(folder, scratch / "backup", rules);
  EXPECT_TRUE(copy.is_sound() && copy.head == about.head && copy.base == about.base &&
              copy.snapshots > 0 && copy.unverified.empty() && !copy.is_end_unknown &&
              copy.digest == verify(folder, rules).digest);
  const Repair saved = repair(folder, scratch / "saved");
  EXPECT_TRUE(saved.is_whole() && saved.base == about.base && saved.head == about.head &&
              saved.last_time == about.last_time && !saved.lost_cursors && !saved.is_end_unknown &&
              saved.remarks.empty());
  const Repair::Loss loss =
      saved.lost_history.value_or(saved.lost_changes.value_or(Repair::Loss{}));
  EXPECT_EQ(loss.first, loss.last);
  const Pruning pruning = prune(
      folder,
      PruneOptions{
          .retention = Retention{.age = 1s}, .through = {}, .is_dry_run = true, .rules = rules});
  EXPECT_TRUE(pruning.base > pruning.old_base && pruning.bytes > 0 && pruning.base_time);

  std::filesystem::remove(scratch / "backup/HEAD.synced");
  const Verification::Fault fault = verify(scratch / "backup").faults.at(0);
  EXPECT_TRUE(!fault.message.empty() && !fault.sequence && !fault.is_cached);
  EXPECT_THROW(static_cast<void>(info(scratch / "nothing")), NotAJournal);

  std::ostringstream out;
  std::ostringstream err;
  const cli::Console console{.out = out,
                             .err = err,
                             .colour = false,
                             .progress = false,
                             .wait = [](std::chrono::milliseconds /*pause*/) { return false; }};
  EXPECT_EQ(cli::run({"status", "-f", folder, "crate/late"}, console, Rules::of<Depot>()), 0)
      << err.str();
  EXPECT_THAT(out.str(), HasSubstr("Late"));
  resume_journal(folder);
}

}  // namespace
}  // namespace frozen

int main(int argc, char** argv) try {
  testing::InitGoogleMock(&argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) return RUN_ALL_TESTS();
  if (words[0] == "tool") return recount::cli::main(argc - 1, argv + 1, frozen::all_rules());
  if (words[0] == "write") {
    frozen::write_journal(words.at(1), words.size() > 2);
  } else {
    frozen::resume_journal(words.at(1));
  }
  return testing::UnitTest::GetInstance()->ad_hoc_test_result().Failed() ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
