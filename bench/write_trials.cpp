#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <system_error>

#include <recount/detail/codec.hpp>

#include "bench/trials.hpp"
#include "bench/workloads/flat.hpp"

namespace recount::bench {
namespace {

using Clock = std::chrono::steady_clock;

// Calls `send` for the events in turn until the time is up, and returns how many it sent.
std::size_t send_for(Seconds limit, std::span<const AddressedEvent> events,
                     std::size_t between_clock_reads, const auto& send) {
  const auto end = Clock::now() + limit;
  std::size_t sent = 0;
  do {
    send(events[sent++]);
  } while (sent < events.size() && (sent % between_clock_reads != 0 || Clock::now() < end));
  return sent;
}

}  // namespace

Sent send_from_threads(const Fixture& fixture, std::size_t threads,
                       const std::function<void(const AddressedEvent&)>& send) {
  std::vector<std::vector<AddressedEvent>> shares(threads);
  for (const AddressedEvent& next : fixture.events().first(fixture.scale().appended))
    shares[next.link % threads].push_back(next);
  Sent sent;
  sent.elapsed = time_of([&] {
    std::vector<std::future<void>> senders;
    senders.reserve(threads);
    for (std::vector<AddressedEvent>& share : shares) {
      senders.push_back(std::async(std::launch::async, [&] {
        share.resize(send_for(fixture.scale().send_duration, share, 1, send));
      }));
    }
    for (std::future<void>& sender : senders) sender.get();
  });
  for (const auto& share : shares)
    sent.events.insert(sent.events.end(), share.begin(), share.end());
  return sent;
}

Trial append_to_store(const Fixture& fixture, EventStore::Opener open) {
  const auto events = fixture.events().first(fixture.scale().appended);
  const auto store = open(fixture.temp_path());
  BareLinks links(fixture.scale().links);
  const Seconds elapsed = time_of([&] {
    for (std::size_t first = 0; first < events.size(); first += batch_size) {
      const auto batch = events.subspan(first, std::min(batch_size, events.size() - first));
      links.run(batch);
      store->append(batch);
    }
  });
  BareLinks replayed(fixture.scale().links);
  store->replay(replayed);
  expect_same("a store", replayed.states(), links.states());
  return {elapsed, events.size()};
}

Trial append_to_journal(const Fixture& fixture) {
  const auto events = fixture.events().first(fixture.scale().appended);
  LinkHost host(fixture.temp_path(), fixture.scale().links, LinkHost::Syncing::off);
  const Seconds elapsed = time_of([&] { host.send_in_batches(events); });
  expect_same("recount", host.states(), states_after(fixture.scale().links, events));
  return {elapsed, events.size()};
}

Trial append_and_sync_a_file(const Fixture& fixture) {
  const std::filesystem::path path = fixture.temp_path();
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  Encoder encoder;
  Trial trial;
  trial.elapsed = time_of([&] {
    trial.items = send_for(
        fixture.scale().send_duration, fixture.events(), 1, [&](const AddressedEvent& next) {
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
  return trial;
}

Trial send_durably(const Fixture& fixture, std::size_t threads) {
  const LinkHost host(fixture.temp_path(), fixture.scale().links, LinkHost::Syncing::on);
  const Sent sent =
      send_from_threads(fixture, threads, [&](const AddressedEvent& next) { host.send(next); });
  expect_same("recount", host.states(), states_after(fixture.scale().links, sent.events));
  return {sent.elapsed, sent.events.size()};
}

Trial send_to_same_job(const Fixture& fixture, std::size_t threads, SameJobStore::Opener open) {
  const std::filesystem::path folder = fixture.temp_path();
  TrackedLinks links(fixture.scale().links);
  auto store = open(folder, links);
  const Sent sent =
      send_from_threads(fixture, threads, [&](const AddressedEvent& next) { store->send(next); });
  store.reset();
  TrackedLinks replayed(fixture.scale().links);
  open(folder, replayed)->replay();
  expect_same("a store", replayed.states(), states_after(fixture.scale().links, sent.events));
  return {sent.elapsed, sent.events.size()};
}

Trial post_durably(const Fixture& fixture) {
  LinkHost host(fixture.temp_path(), fixture.scale().links, LinkHost::Syncing::on);
  Trial trial;
  trial.elapsed = time_of([&] {
    trial.items = send_for(fixture.scale().send_duration, fixture.events(), batch_size,
                           [&](const AddressedEvent& next) { host.post(next); });
    host.engine().flush();
  });
  expect_same("recount", host.states(),
              states_after(fixture.scale().links, fixture.events().first(trial.items)));
  return trial;
}

}  // namespace recount::bench
