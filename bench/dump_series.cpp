#include "bench/dump_series.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <ostream>

#include <fmt/core.h>

#include <recount/time.hpp>

#include "bench/workloads/audit_log.hpp"
#include "bench/workloads/cluster_objects.hpp"

namespace recount::bench {
namespace {

// One Deployment is dumped once a minute, and a tenth of its Pods is replaced in that time.
nlohmann::json dump_at_minute(std::size_t minute) {
  constexpr std::size_t pods = 30;
  constexpr std::size_t replaced = pods / 10;
  const App app{.name = "app", .space = "made-up", .replicas = pods, .ready = pods};
  nlohmann::json items;
  const auto add = [&](nlohmann::json object, std::size_t version) {
    object["metadata"]["resourceVersion"] = std::to_string(version + 1);
    items.push_back(std::move(object));
  };
  const std::size_t first = minute * replaced;
  add(made_up_workload(app), first + pods);
  add(made_up_replica_set(app, true), first + pods);
  for (std::size_t serial = first; serial < first + pods; ++serial) {
    const std::string created = format_time(std::chrono::sys_days(std::chrono::year(2026) / 1 / 2) +
                                            std::chrono::minutes(serial / replaced));
    nlohmann::json pod = made_up_pod(app, serial, serial % pods, created);
    start_pod(pod, app.fault, true, created);
    add(std::move(pod), serial);
  }
  return {{"apiVersion", "v1"}, {"items", std::move(items)}, {"kind", "List"}};
}

Seconds time_to_import_dumps(const Fixture& fixture, std::size_t dumps) {
  const std::filesystem::path folder =
      fixture.cached(fmt::format("dumps-{}", dumps), [&](const std::filesystem::path& path) {
        std::filesystem::create_directory(path);
        for (std::size_t minute = 0; minute < dumps; ++minute) {
          std::ofstream file(path / fmt::format("dump-{}.json", minute));
          file.exceptions(std::ios::failbit | std::ios::badbit);
          file << dump_at_minute(minute).dump(4) << '\n' << std::flush;
        }
      });
  std::vector<Seconds> times(fixture.scale().rounds);
  std::ranges::generate(times, [&] { return import_log(fixture, folder).elapsed; });
  std::ranges::sort(times);
  return times.at(times.size() / 2);
}

}  // namespace

void show_dump_series(const Fixture& fixture, std::size_t dumps, std::ostream& out) {
  const Seconds few = time_to_import_dumps(fixture, dumps / 10);
  const Seconds many = time_to_import_dumps(fixture, dumps);
  out << fmt::format("import of ten times the dumps, {}: x{:.1f} to {} (target: at most x11)\n",
                     dumps, many / few, format_seconds(many));
}

}  // namespace recount::bench
