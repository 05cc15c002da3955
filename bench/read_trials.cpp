#include <algorithm>
#include <optional>

#include "bench/workloads/flat.hpp"
#include "bench/trials.hpp"
#include "engine/core/replay/replay_verifier.hpp"

namespace recount::bench {
namespace {

constexpr std::size_t questions = 8;

// The flat journal has its ruleset and the links' creations before the events.
std::size_t records_before_events(const Workshop& shop) { return 1 + shop.scale().links; }

LinkNumber any_link(const Workshop& shop, std::mt19937& random) {
  return static_cast<LinkNumber>(random() % shop.scale().links);
}

}  // namespace

Lap run_bare(const Workshop& shop, void (BareLinks::*run)(std::span<const Addressed>)) {
  BareLinks links(shop.scale().links);
  const Seconds took = time_of([&] { (links.*run)(shop.events()); });
  expect_same("bare MSM", links.states(), shop.ends());
  return {took, shop.events().size()};
}

Lap replay_store(const Workshop& shop, std::string_view name, EventStore::Opener open) {
  const auto store = open(shop.kept(
      name, [&](const std::filesystem::path& folder) { open(folder)->load(shop.events()); }));
  BareLinks links(shop.scale().links);
  const Seconds took = time_of([&] { store->replay(links); });
  expect_same(name, links.states(), shop.ends());
  return {took, shop.events().size()};
}

Lap replay_journal(const std::filesystem::path& folder, const Rules& rules) {
  core::Replayed found;
  const Seconds took = time_of([&] {
    found = core::verify_replay(*journal::Journal::open(folder, journal::Access::read), rules);
  });
  if (!found.differences.empty() || !found.unverified.empty())
    throw Error(folder.string() + ": its replay differs from what was recorded");
  return {took, number(found.records)};
}

Lap replay_flat(const Workshop& shop, const std::filesystem::path& folder) {
  const Lap lap = replay_journal(folder, Rules::of<Link>());
  if (lap.items != records_before_events(shop) + shop.events().size())
    throw Error(folder.string() + ": it does not have a record for each event");
  return {lap.took, shop.events().size()};
}

Lap reopen(const Workshop& shop) {
  const std::filesystem::path folder = shop.batched_journal();
  std::optional<Engine> engine;
  const Seconds took =
      time_of([&] { engine.emplace(folder, Engine::Options{.rules = Rules::of<Link>()}); });
  engine.reset();
  expect_same("a reopened engine",
              LinkHost(folder, shop.scale().links, LinkHost::Syncing::on).states(), shop.ends());
  return {took};
}

Lap ask_at_random_times(const Workshop& shop, std::mt19937& random) {
  LinkHost host(shop.batched_journal(), shop.scale().links, LinkHost::Syncing::on);
  Lap lap{.items = questions};
  for (std::size_t asked = 0; asked < questions; ++asked) {
    const Sequence before{records_before_events(shop) + random() % shop.events().size()};
    const Time time = host.engine().subscribe(before).next(std::chrono::seconds(1)).value().time;
    const LinkNumber link = any_link(shop, random);
    const Name name = host.link(link).name();
    std::optional<Past> past;
    std::optional<View<Link>> then;
    lap.took += time_of([&] { then = past.emplace(host.engine().at(time)).find<Link>(name); });

    BareLinks model(1);
    for (const Addressed& next :
         shop.events().first(number(past->head()) - records_before_events(shop))) {
      if (next.link == link) model.step_and_tell({0, next.event});
    }
    if (past->head() <= before) throw Error("the state at a time lacks a record of that time");
    expect_same("the past", {{then.value().status.states, then->data}}, model.states());
  }
  return lap;
}

Lap ask_for_histories(const Workshop& shop, std::mt19937& random) {
  LinkHost host(shop.batched_journal(), shop.scale().links, LinkHost::Syncing::on);
  Lap lap{.items = questions};
  for (std::size_t asked = 0; asked < questions; ++asked) {
    const LinkNumber link = any_link(shop, random);
    std::vector<HistoryEntry> history;
    lap.took += time_of([&] { history = host.link(link).history(); });
    if (std::ssize(history) != 1 + std::ranges::count(shop.events(), link, &Addressed::link) ||
        history.back().status.states != shop.ends()[link].states) {
      throw Error("a history differs from the events");
    }
  }
  return lap;
}

}  // namespace recount::bench
