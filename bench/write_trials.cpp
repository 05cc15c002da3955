#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <system_error>

#include <recount/detail/codec.hpp>

#include "bench/workloads/flat.hpp"
#include "bench/trials.hpp"

namespace recount::bench {
namespace {

using Clock = std::chrono::steady_clock;

// Calls `send` for the events in turn until the time is up, and returns how many it sent.
std::size_t send_for(Seconds limit, std::span<const Addressed> events, std::size_t between_looks,
                     auto send) {
  const auto end = Clock::now() + limit;
  std::size_t sent = 0;
  do {
    send(events[sent++]);
  } while (sent < events.size() && (sent % between_looks != 0 || Clock::now() < end));
  return sent;
}

}  // namespace

Lap append_to_store(const Workshop& shop, EventStore::Opener open) {
  const auto events = shop.events().first(shop.scale().appended);
  const auto store = open(shop.scratch());
  BareLinks links(shop.scale().links);
  const Seconds took = time_of([&] {
    for (std::size_t first = 0; first < events.size(); first += batch_size) {
      const auto batch = events.subspan(first, std::min(batch_size, events.size() - first));
      links.run(batch);
      store->append(batch);
    }
  });
  BareLinks replayed(shop.scale().links);
  store->replay(replayed);
  expect_same("a store", replayed.states(), links.states());
  return {took, events.size()};
}

Lap append_to_journal(const Workshop& shop) {
  const auto events = shop.events().first(shop.scale().appended);
  LinkHost host(shop.scratch(), shop.scale().links, LinkHost::Syncing::off);
  const Seconds took = time_of([&] { host.send_in_batches(events); });
  expect_same("recount", host.states(), states_after(shop.scale().links, events));
  return {took, events.size()};
}

Lap append_and_sync_a_file(const Workshop& shop) {
  const std::filesystem::path path = shop.scratch();
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  Encoder encoder;
  Lap lap;
  lap.took = time_of([&] {
    lap.items = send_for(shop.scale().sending, shop.events(), 1, [&](const Addressed& next) {
      encoder.bytes.clear();
      encoder(Clock::now(), next.link, next.event.index());
      std::visit(std::ref(encoder), next.event);
      if (file < 0 || write(file, encoder.bytes.data(), encoder.bytes.size()) < 0 ||
          fdatasync(file) != 0) {
        throw IoError(path.string() + ": " + std::generic_category().message(errno));
      }
    });
  });
  close(file);
  return lap;
}

// Each thread has links of its own, so that each link's events keep their order.
Lap send_durably(const Workshop& shop, std::size_t threads) {
  std::vector<std::vector<Addressed>> shares(threads);
  for (const Addressed& next : shop.events().first(shop.scale().appended))
    shares[next.link % threads].push_back(next);
  const LinkHost host(shop.scratch(), shop.scale().links, LinkHost::Syncing::on);
  const Seconds took = time_of([&] {
    std::vector<std::future<void>> senders;
    senders.reserve(threads);
    for (std::vector<Addressed>& share : shares) {
      senders.push_back(std::async(std::launch::async, [&] {
        share.resize(send_for(shop.scale().sending, share, 1,
                              [&](const Addressed& next) { host.send(next); }));
      }));
    }
    for (std::future<void>& sender : senders) sender.get();
  });
  std::vector<Addressed> sent;
  for (const auto& share : shares) sent.insert(sent.end(), share.begin(), share.end());
  expect_same("recount", host.states(), states_after(shop.scale().links, sent));
  return {took, sent.size()};
}

Lap post_durably(const Workshop& shop) {
  LinkHost host(shop.scratch(), shop.scale().links, LinkHost::Syncing::on);
  Lap lap;
  lap.took = time_of([&] {
    lap.items = send_for(shop.scale().sending, shop.events(), batch_size,
                         [&](const Addressed& next) { host.post(next); });
    host.engine().flush();
  });
  expect_same("recount", host.states(),
              states_after(shop.scale().links, shop.events().first(lap.items)));
  return lap;
}

}  // namespace recount::bench
