#include <unistd.h>

#include <fstream>
#include <ostream>
#include <random>
#include <utility>

#include <fmt/core.h>

#include <recount/engine.hpp>
#include <recount/upkeep.hpp>

#include "bench/limits.hpp"
#include "bench/link/link.hpp"
#include "journal/journal.hpp"

namespace recount::bench {
namespace {

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / megabyte;
}

}  // namespace

// Each event advances the clock by 20 ms. So the 12 hours of retention hold about 2 million events,
// and idempotency keys are kept for twice as many.
void show_soak(const Fixture& fixture, std::uint64_t events, std::ostream& out) {
  using namespace std::chrono_literals;
  constexpr std::uint64_t events_per_batch = 1000;
  const std::filesystem::path folder = fixture.temp_path();
  Time now = std::chrono::system_clock::now();
  Engine engine(
      folder,
      {.rules = Rules::of<Link>(), .clock = [&] { return now; }, .retention = {.age = 12h}});
  std::vector<std::optional<Handle<Link>>> links(fixture.scale().links / 10);
  std::mt19937 random(1);
  const auto send = [&](std::uint64_t number) {
    std::optional<Handle<Link>>& link = links[random() % links.size()];
    if (link && random() % 20 == 0) std::exchange(link, std::nullopt)->remove().check();
    if (!link) link = engine.create<Link>("", fmt::format("link-{}", number));
    const std::string key = number % 100 == 0 ? std::to_string(number) : "";
    link->send(Probed{random() % 2 == 0}, {.key = key}).check();
  };
  for (std::uint64_t sent = 0; sent < events; now += 20ms * events_per_batch) {
    engine.batch([&] {
      for (std::uint64_t left = events_per_batch; left > 0; --left) send(sent++);
    });
    if (sent % (events / 10) != 0) continue;
    const double memory = resident_megabytes();
    out << fmt::format("{} events: {} records kept, {:.0f} MB of disk, {:.0f} MB of memory\n", sent,
                       engine.head() - engine.base(),
                       static_cast<double>(journal::Journal::size_on_disk(folder)) / megabyte,
                       memory)
        << std::flush;
  }
  const Verification checked = verify(folder, Rules::of<Link>());
  if (!checked.is_sound() || checked.digest != engine.digest())
    throw Error("the journal does not verify");
}

}  // namespace recount::bench
