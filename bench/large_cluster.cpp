// The part of the long run that asks questions about a cluster of the largest size that Kubernetes
// supports.
#include <algorithm>
#include <ostream>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <recount/error.hpp>

#include "bench/harness/process.hpp"
#include "bench/limits.hpp"
#include "bench/workloads/cluster.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::bench {
namespace {

namespace fs = std::filesystem;

Usage run_recount(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   fs::read_symlink("/proc/self/exe").replace_filename("recount"));
  return run_program(arguments);
}

void expect_answer(bool is_right, std::string_view question) {
  if (!is_right) throw Error(fmt::format("{} gave a wrong answer about the cluster", question));
}

// Each of these asks a question, and checks the answer.

Usage ask_why(const fs::path& source) {
  Usage usage = run_recount({"why", "-f", source, "-o", "json"});
  std::multiset<std::string> reasons;
  for (const nlohmann::json answer = nlohmann::json::parse(usage.output);
       const nlohmann::json& cause : answer.at("causes"))
    reasons.insert(cause.at("reason").get<std::string>());
  expect_answer(std::ranges::equal(reasons, cluster_faults), "why");
  return usage;
}

Usage ask_status(const fs::path& journal, std::size_t nodes) {
  Usage usage = run_recount({"status", "-f", journal});
  const auto has = [&](const std::string& text) {
    return usage.output.find(text) != std::string::npos;
  };
  expect_answer(has("CrashLoopBackOff") && has(fmt::format("node-{} ", nodes - 1)), "status");
  return usage;
}

Usage ask_timeline(const fs::path& journal, std::size_t nodes) {
  Usage usage = run_recount({"timeline", "-f", journal});
  constexpr std::string_view start = "PodScheduled turned True";
  std::size_t starts = 0;
  for (std::size_t at = usage.output.find(start); at != std::string::npos;
       at = usage.output.find(start, at + 1))
    ++starts;
  expect_answer(
      starts == nodes * pods_per_node && usage.output.find("CrashLoopBackOff") != std::string::npos,
      "timeline");
  return usage;
}

Usage ask_report(const fs::path& journal) {
  Usage usage = run_recount({"report", "-f", journal, "--out", "-"});
  expect_answer(usage.output.find("Back-off pulling image") != std::string::npos, "report");
  return usage;
}

Seconds median_time(std::size_t rounds, const std::function<Usage()>& ask) {
  std::vector<double> times(rounds);
  std::ranges::generate(times, [&] { return ask().elapsed.count(); });
  return Seconds(Spread::of(std::move(times)).median);
}

void print_limit(std::string_view what, const std::string& value, const std::string& limit,
                 bool is_met, std::ostream& out) {
  out << fmt::format("  {:<42}{:>9}  limit {}{}\n", what, value, limit, is_met ? "" : ", missed");
}

void print_time_limit(std::string_view what, Seconds time, int limit, std::ostream& out) {
  print_limit(what, format_seconds(time), fmt::format("{} s", limit), time < Seconds(limit), out);
}

void show_dump_limits(const Fixture& fixture, std::size_t nodes, std::ostream& out) {
  const fs::path dump = fixture.cached(
      "cluster.yaml", [&](const fs::path& path) { write_cluster_dump(path, nodes); });
  out << fmt::format("\n{} Pods on {} Nodes, {} of YAML:\n",
                     cli::format_number(nodes * pods_per_node), cli::format_number(nodes),
                     cli::format_bytes(fs::file_size(dump)));
  const Usage why = ask_why(dump);
  print_time_limit("why, from the dump", why.elapsed, 15, out);
  print_limit("its memory", cli::format_bytes(why.peak_bytes), "700 MB",
              static_cast<double>(why.peak_bytes) < 700 * megabyte, out);
  const fs::path journal = fixture.cached("cluster", [&](const fs::path& folder) {
    run_recount({"import", "-f", dump, "--into", folder});
  });
  const std::size_t rounds = std::min<std::size_t>(fixture.scale().rounds, 3);
  print_time_limit("why, from its journal", median_time(rounds, [&] { return ask_why(journal); }),
                   2, out);
  print_time_limit("status", median_time(rounds, [&] { return ask_status(journal, nodes); }), 2,
                   out);
  print_time_limit("timeline", ask_timeline(journal, nodes).elapsed, 8, out);
  print_time_limit("report", ask_report(journal).elapsed, 8, out);
}

// The cluster is smaller here, because the watch of the whole one would take 13 GB.
void show_history_limit(const Fixture& fixture, std::size_t nodes, std::ostream& out) {
  const auto journal_of = [&](std::size_t rounds) {
    return fixture.cached(fmt::format("cluster-watch-{}", rounds), [&](const fs::path& folder) {
      const fs::path watch = folder.parent_path() / "cluster-watch.jsonl";
      write_cluster_watch(watch, nodes, rounds);
      run_recount({"import", "-f", watch, "--into", folder});
      fs::remove(watch);
    });
  };
  const fs::path short_history = journal_of(1);
  const fs::path long_history = journal_of(10);
  std::vector<double> ratios(2 * fixture.scale().rounds - 1);
  std::ranges::generate(ratios, [&] {
    const Seconds before = ask_why(short_history).elapsed;
    return ask_why(long_history).elapsed / before;
  });
  const double ratio = Spread::of(std::move(ratios)).median;
  out << fmt::format("\n{} Pods that were replaced 10 times, against once:\n",
                     cli::format_number(nodes * pods_per_node));
  print_limit("why about the present", fmt::format("x{:.2f}", ratio), "x1.5", ratio <= 1.5, out);
}

}  // namespace

void show_large_cluster(const Fixture& fixture, std::ostream& out) {
  const std::size_t nodes = fixture.scale().links / 20;
  out << std::unitbuf;
  show_dump_limits(fixture, std::max(nodes, fewest_nodes), out);
  show_history_limit(fixture, std::max(nodes / 20, fewest_nodes), out);
}

}  // namespace recount::bench
