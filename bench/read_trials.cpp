#include <algorithm>
#include <optional>

#include "bench/trials.hpp"
#include "bench/workloads/flat.hpp"
#include "engine/core/replay/history_reader.hpp"

namespace recount::bench {
namespace {

constexpr std::size_t questions = 8;

// The flat journal has its ruleset and the links' creations before the events.
std::size_t records_before_events(const Fixture& fixture) { return 1 + fixture.scale().links; }

LinkNumber any_link(const Fixture& fixture, std::mt19937& random) {
  return static_cast<LinkNumber>(random() % fixture.scale().links);
}

}  // namespace

Trial run_bare(const Fixture& fixture, void (BareLinks::*run)(std::span<const AddressedEvent>)) {
  BareLinks links(fixture.scale().links);
  const Seconds elapsed = time_of([&] { (links.*run)(fixture.events()); });
  expect_same("bare MSM", links.states(), fixture.final_states());
  return {elapsed, fixture.events().size()};
}

Trial replay_store(const Fixture& fixture, std::string_view name, EventStore::Opener open) {
  const auto store = open(fixture.cached(
      name, [&](const std::filesystem::path& folder) { open(folder)->load(fixture.events()); }));
  BareLinks links(fixture.scale().links);
  const Seconds elapsed = time_of([&] { store->replay(links); });
  expect_same(name, links.states(), fixture.final_states());
  return {elapsed, fixture.events().size()};
}

Trial replay_same_job(const Fixture& fixture, std::string_view name, SameJobStore::Opener open) {
  const std::filesystem::path folder = fixture.cached(name, [&](const std::filesystem::path& path) {
    TrackedLinks written(fixture.scale().links);
    open(path, written)->load(fixture.events());
  });
  TrackedLinks links(fixture.scale().links);
  const auto store = open(folder, links);
  const Seconds elapsed = time_of([&] { store->replay(); });
  expect_same(name, links.states(), fixture.final_states());
  return {elapsed, fixture.events().size()};
}

Trial replay_journal(const std::filesystem::path& folder, const Rules& rules) {
  core::ReplayReport found;
  const Seconds elapsed = time_of([&] {
    found =
        core::HistoryReader::verify(*journal::Journal::open(folder, journal::Access::read), rules);
  });
  if (!found.differences.empty() || !found.unverified.empty())
    throw Error(folder.string() + ": its replay differs from what was recorded");
  return {elapsed, number(found.records)};
}

Trial replay_flat(const Fixture& fixture, const std::filesystem::path& folder,
                  std::size_t threads) {
  const Trial trial = replay_journal(folder, Rules::of<Link>().limit_threads(threads));
  if (trial.items != records_before_events(fixture) + fixture.events().size())
    throw Error(folder.string() + ": it does not have a record for each event");
  return {trial.elapsed, fixture.events().size()};
}

Trial reopen(const Fixture& fixture) {
  const std::filesystem::path folder = fixture.batched_journal();
  std::optional<Engine> engine;
  const Seconds elapsed =
      time_of([&] { engine.emplace(folder, Engine::Options{.rules = Rules::of<Link>()}); });
  engine.reset();
  expect_same("a reopened engine",
              LinkHost(folder, fixture.scale().links, LinkHost::Syncing::on).states(),
              fixture.final_states());
  return {elapsed};
}

Trial ask_at_random_times(const Fixture& fixture, std::mt19937& random) {
  LinkHost host(fixture.batched_journal(), fixture.scale().links, LinkHost::Syncing::on);
  Trial trial{.items = questions};
  for (std::size_t asked = 0; asked < questions; ++asked) {
    const Sequence before{records_before_events(fixture) + random() % fixture.events().size()};
    const Time time = host.engine().subscribe(before).next(std::chrono::seconds(1)).value().time;
    const LinkNumber link = any_link(fixture, random);
    const Name name = host.link(link).name();
    std::optional<Past> past;
    std::optional<View<Link>> then;
    trial.elapsed += time_of([&] { then = past.emplace(host.engine().at(time)).find<Link>(name); });

    BareLinks model(1);
    for (const AddressedEvent& next :
         fixture.events().first(number(past->head()) - records_before_events(fixture))) {
      if (next.link == link) model.step_with_effect({0, next.event});
    }
    if (past->head() <= before) throw Error("the state at a time lacks a record of that time");
    expect_same("the past", {{then.value().status.states, then->data}}, model.states());
  }
  return trial;
}

Trial ask_for_histories(const Fixture& fixture, std::mt19937& random) {
  LinkHost host(fixture.batched_journal(), fixture.scale().links, LinkHost::Syncing::on);
  Trial trial{.items = questions};
  for (std::size_t asked = 0; asked < questions; ++asked) {
    const LinkNumber link = any_link(fixture, random);
    std::vector<HistoryEntry> history;
    trial.elapsed += time_of([&] { history = host.link(link).history(); });
    if (std::ssize(history) !=
            1 + std::ranges::count(fixture.events(), link, &AddressedEvent::link) ||
        history.back().status.states != fixture.final_states()[link].states) {
      throw Error("a history differs from the events");
    }
  }
  return trial;
}

}  // namespace recount::bench
