#include "bench/limits.hpp"

#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <optional>
#include <ostream>

#include <fmt/core.h>

#include "bench/dump_series.hpp"
#include "bench/trials.hpp"
#include "bench/workloads/audit_log.hpp"
#include "bench/workloads/flat.hpp"
#include "bench/workloads/fleet.hpp"
#include "journal/journal.hpp"

namespace recount::bench {
namespace {

namespace fs = std::filesystem;

double per(std::uint64_t amount, std::uint64_t count) {
  return static_cast<double>(amount) / static_cast<double>(count);
}

fs::path this_program() { return fs::read_symlink("/proc/self/exe"); }

std::size_t heap_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// The journal is opened again, so that RocksDB's write buffers are not counted.
void show_size_of_keys(const Fixture& fixture, std::ostream& out) {
  const fs::path folder = fixture.temp_path();
  const std::size_t keys = fixture.scale().appended;
  {
    const LinkHost host(folder, 1, LinkHost::Syncing::off);
    for (std::size_t key = 0; key < keys; ++key)
      host.link(0).post(Probed{true}, {.key = fmt::format("{:036}", key)});
  }
  const std::size_t before = heap_in_use();
  const Engine engine(folder, {.rules = Rules::of<Link>()});
  out << fmt::format("memory: {:.0f} bytes an idempotency key of 36 characters\n",
                     per(heap_in_use() - before, keys));
}

void show_sizes(const Fixture& fixture, std::ostream& out) {
  const fs::path batched = fixture.batched_journal();
  const std::size_t before = heap_in_use();
  const Engine engine(batched, {.rules = Rules::of<Link>()});
  out << fmt::format("memory: {:.0f} bytes a resource, with the engine open to write\n",
                     per(heap_in_use() - before, fixture.scale().links));
  out << fmt::format(
      "disk: {:.1f} bytes a record, or {:.1f} if written an event a commit\n",
      per(journal::Journal::size_on_disk(batched), number(engine.head())),
      per(journal::Journal::size_on_disk(fixture.single_journal()), number(engine.head())));
}

void print_latencies(std::string_view what, std::vector<Seconds> all, std::ostream& out) {
  std::ranges::sort(all);
  out << fmt::format(
      "{}: p50 {}, p99 {}, worst {}, of {}\n", what, format_seconds(all.at(all.size() / 2)),
      format_seconds(all.at(all.size() * 99 / 100)), format_seconds(all.back()), all.size());
}

// The timed sends go to link 0. Another thread posts to the other links, which causes snapshots and
// compaction.
void show_latency(const Fixture& fixture, std::ostream& out) {
  LinkHost host(fixture.temp_path(), fixture.scale().links, LinkHost::Syncing::on);
  const auto time_sends = [&](auto is_done) {
    std::vector<Seconds> latencies;
    do {
      latencies.push_back(time_of([&] { host.send({0, Probed{true}}); }));
    } while (!is_done());
    return latencies;
  };
  const auto end = std::chrono::steady_clock::now() + 10 * fixture.scale().send_duration;
  print_latencies("a durable send, alone",
                  time_sends([&] { return std::chrono::steady_clock::now() > end; }), out);
  std::future<void> others = std::async(std::launch::async, [&] {
    for (const AddressedEvent& next : fixture.events()) {
      if (next.link != 0) host.post(next);
    }
  });
  print_latencies(
      "beside a thread that posts the flat workload",
      time_sends([&] { return others.wait_for(Seconds(0)) == std::future_status::ready; }), out);
  others.get();
  out << "the slowest sync of both: " << format_seconds(host.engine().counters().slowest_sync)
      << '\n';
}

void show_recovery(const Fixture& fixture, std::ostream& out) {
  const fs::path folder = fixture.temp_path();
  run_program({this_program(), "--write-and-die", folder, std::to_string(fixture.scale().links),
               std::to_string(fixture.scale().events)},
              128 + SIGKILL);
  const Seconds elapsed = [&] {
    std::optional<Engine> engine;
    return time_of([&] { engine.emplace(folder, Engine::Options{.rules = Rules::of<Link>()}); });
  }();
  expect_same("a killed engine",
              LinkHost(folder, fixture.scale().links, LinkHost::Syncing::on).states(),
              fixture.final_states());
  out << "open after SIGKILL: " << format_seconds(elapsed) << '\n';
}

// Threads inherit the cores of the thread that starts them.
Trial on_cores(int count, const std::function<Trial()>& run) {
  return std::async(std::launch::async,
                    [&] {
                      cpu_set_t cores;
                      sched_getaffinity(0, sizeof cores, &cores);
                      for (std::size_t core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > count; --core)
                        CPU_CLR(core, &cores);
                      sched_setaffinity(0, sizeof cores, &cores);
                      return run();
                    })
      .get();
}

void show_second_core(const Fixture& fixture, std::ostream& out) {
  const fs::path log = made_up_log(fixture, 3 * fixture.scale().events);
  const std::vector<Benchmark> jobs{
      {"append", "", [&] { return append_to_journal(fixture); }},
      {"post", "", [&] { return post_durably(fixture); }},
      {"send from 32 threads", "", [&] { return send_durably(fixture, 32); }},
      {"import", "", [&] { return Trial{import_log(fixture, log).elapsed}; }}};
  Suite suite;
  for (const Benchmark& job : jobs) {
    suite.benchmarks.emplace_back(job.name + " on 1", "", [&] { return on_cores(1, job.run); });
    suite.benchmarks.emplace_back(job.name + " on 2", "", [&] { return on_cores(2, job.run); });
    suite.ratios.push_back({job.name, job.name + " on 2", {job.name + " on 1"}});
  }
  out << "\nspeed on two cores against one:\n";
  for (const auto& [key, ratio, target] :
       run_suite(suite, fixture.scale().rounds, [](auto) {}).scores) {
    out << fmt::format("  {:<22}{:.2f} ({:.2f} to {:.2f})\n", key, ratio.median, ratio.least,
                       ratio.most);
  }
}

struct Cost {
  Seconds writing{};
  Usage replaying;
};

Cost cost_of(const Fixture& fixture, const std::function<void(const fs::path&)>& write) {
  const fs::path folder = fixture.temp_path();
  return {.writing = time_of([&] { write(folder); }),
          .replaying = run_program({this_program(), "--replay", folder})};
}

Cost cost_of_flat(const Fixture& fixture, std::size_t links, std::size_t count) {
  const std::vector<AddressedEvent> events = draw_events(links, count);
  return cost_of(fixture, [&](const fs::path& folder) {
    LinkHost(folder, links, LinkHost::Syncing::off).send_in_batches(events);
  });
}

void print_growth(std::string_view what, const Cost& small, const Cost& large, std::ostream& out) {
  const auto growth = [](Seconds from, Seconds to) {
    return fmt::format("x{:.1f} to {}", to / from, format_seconds(to));
  };
  out << fmt::format("  {:<34}{:<18}{:<18}x{:.1f} to {:.0f} MB\n", what,
                     growth(small.writing, large.writing),
                     growth(small.replaying.elapsed, large.replaying.elapsed),
                     per(large.replaying.peak_bytes, small.replaying.peak_bytes),
                     static_cast<double>(large.replaying.peak_bytes) / megabyte);
}

void show_growth(const Fixture& fixture, std::uint64_t log_bytes, std::ostream& out) {
  const auto& [links, events, appended, deployments, pods_each, send_duration, rounds] =
      fixture.scale();
  out << fmt::format("\n{:<36}{:<18}{:<18}{}\n", "at ten times the", "writing", "replay",
                     "replay's memory");
  const Cost flat = cost_of_flat(fixture, links, events);
  print_growth(fmt::format("events, to {}", events), cost_of_flat(fixture, links, events / 10),
               flat, out);
  print_growth(fmt::format("resources, to {}", 10 * links), flat,
               cost_of_flat(fixture, 10 * links, events), out);
  const auto family = [&](std::size_t pods) {
    return cost_of(fixture, [&](const fs::path& folder) {
      write_fleet(folder, 1, static_cast<std::int64_t>(pods));
    });
  };
  print_growth(fmt::format("children of one parent, to {}", links), family(links / 10),
               family(links), out);

  const Usage small = import_log(fixture, made_up_log(fixture, log_bytes / 10));
  const fs::path log = made_up_log(fixture, log_bytes);
  const Usage large = import_log(fixture, log);
  fs::remove(log);
  out << fmt::format(
      "\nimport of ten times the log, {:.0f} MB: x{:.1f} to {}, x{:.1f} to {:.0f} MB\n",
      static_cast<double>(log_bytes) / megabyte, large.elapsed / small.elapsed,
      format_seconds(large.elapsed), per(large.peak_bytes, small.peak_bytes),
      static_cast<double>(large.peak_bytes) / megabyte);
}

}  // namespace

void show_limits(const Fixture& fixture, std::uint64_t log_bytes, std::ostream& out) {
  out << std::unitbuf;
  show_sizes(fixture, out);
  show_size_of_keys(fixture, out);
  show_latency(fixture, out);
  show_recovery(fixture, out);
  show_second_core(fixture, out);
  show_growth(fixture, log_bytes, out);
  show_dump_series(fixture, std::max<std::size_t>(10, fixture.scale().deployments), out);
}

void write_and_crash(const fs::path& folder, std::size_t links, std::size_t events) {
  LinkHost host(folder, links, LinkHost::Syncing::on);
  for (const AddressedEvent& next : draw_events(links, events)) host.post(next);
  host.engine().flush();
  std::raise(SIGKILL);
}

}  // namespace recount::bench
