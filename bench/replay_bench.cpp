// Replays one journal, against the same table on Boost.MSM alone, with the events in memory.
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <random>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <recount/engine.hpp>

#include "bench/link.hpp"
#include "engine/core/verify.hpp"

namespace recount::bench {
namespace {

constexpr std::size_t link_count = 100'000;
constexpr std::size_t event_count = 2'000'000;
constexpr std::size_t batch_size = 4096;

Addressed draw(std::mt19937& random) {
  const auto below = [&](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  const std::uint32_t link = below(link_count);
  switch (below(4)) {
    case 0: return {link, Dialled{below(1000)}};
    case 1: return {link, Answered{1 + below(8)}};
    case 2: return {link, Dropped{}};
    default: return {link, Probed{below(2) == 0}};
  }
}

// Returns the events that applied, which are those in the journal.
std::vector<Addressed> write_journal(const std::filesystem::path& folder) {
  Engine engine(folder, {.rules = Rules::of<Link>(), .snapshot_interval = 2 * event_count});
  std::vector<Handle<Link>> links;
  engine.batch([&] {
    while (links.size() < link_count)
      links.push_back(engine.create<Link>("", std::to_string(links.size())));
  });
  std::mt19937 random(1);
  std::vector<Addressed> events;
  while (events.size() < event_count) {
    engine.batch([&, end = std::min(event_count, events.size() + batch_size)] {
      while (events.size() < end) {
        const Addressed next = draw(random);
        const Outcome outcome =
            std::visit([&](const auto& event) { return links[next.link].send(event); }, next.event);
        if (outcome == Outcome::applied) events.push_back(next);
      }
    });
  }
  if (!std::ranges::equal(run_bare(link_count, events), links, {}, {}, &Handle<Link>::data)) {
    throw Error("the baseline ended in other states");
  }
  return events;
}

std::size_t heap_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// Prints only the medians, each also as a ratio to the baseline's.
class Ratios final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median")
        seconds_[run.run_name.function_name] = run.GetAdjustedRealTime();
    }
  }

  void Finalize() override {
    const auto bare = seconds_.find("bare MSM");
    for (const auto& [name, seconds] : seconds_) {
      fmt::print("{:<18}{:7.1f} ns an event", name, seconds * 1e9 / event_count);
      if (bare != seconds_.end()) fmt::print("{:8.3f} of bare MSM's speed", bare->second / seconds);
      fmt::print("\n");
    }
  }

 private:
  std::map<std::string, double> seconds_;
};

void add_benchmark(const char* name, const std::function<void()>& work) {
  benchmark::RegisterBenchmark(name,
                               [work](benchmark::State& state) {
                                 while (state.KeepRunning()) work();
                               })
      ->Iterations(1)
      ->Repetitions(5)
      ->UseRealTime()
      ->Unit(benchmark::kSecond);
}

void measure(const std::filesystem::path& folder) {
  const std::vector<Addressed> events = write_journal(folder);
  const Rules rules = Rules::of<Link>();
  const auto journal = journal::Journal::open(folder, journal::Access::read);

  std::size_t state_bytes = 0;
  add_benchmark("bare MSM", [&] { benchmark::DoNotOptimize(run_bare(link_count, events)); });
  add_benchmark("recovery", [&] {
    const std::size_t before = heap_in_use();
    core::Replay replay(*journal, rules);
    replay.seek();
    state_bytes = heap_in_use() - before;
  });
  add_benchmark("verifying replay", [&] {
    if (!core::verify(*journal, rules).differences.empty()) throw Error("the replay differs");
  });
  Ratios ratios;
  benchmark::RunSpecifiedBenchmarks(&ratios);

  std::uintmax_t disk_bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file()) disk_bytes += file.file_size();
  }
  fmt::print("{} bytes of memory a resource, {} bytes of disk a record\n", state_bytes / link_count,
             disk_bytes / number(journal->head()));
}

}  // namespace
}  // namespace recount::bench

int main(int argc, char** argv) try {
  std::string interleave = "--benchmark_enable_random_interleaving";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.push_back(interleave.data());
  int count = argc + 1;
  benchmark::Initialize(&count, arguments.data());
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("recount-bench-{}", getpid());
  recount::bench::measure(folder);
  std::filesystem::remove_all(folder);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
