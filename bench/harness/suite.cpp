#include "bench/harness/suite.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ostream>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace recount::bench {
namespace {

using Round = std::map<std::string, Trial>;

double seconds_each(const Trial& trial) {
  return trial.elapsed.count() / static_cast<double>(trial.items);
}

double ratio_in(const Round& round, const Ratio& ratio) {
  double best = std::numeric_limits<double>::infinity();
  for (const std::string& name : ratio.theirs) {
    const Trial& trial = round.at(name);
    best = std::min(best, ratio.against_whole_trial ? trial.elapsed.count() : seconds_each(trial));
  }
  return best / seconds_each(round.at(ratio.ours));
}

Spread spread_over(const std::vector<Round>& rounds, auto value_in) {
  std::vector<double> values(rounds.size());
  std::ranges::transform(rounds, values.begin(), value_in);
  return Spread::of(std::move(values));
}

std::string three_digits(double value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace

Seconds time_of(const std::function<void()>& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - began;
}

std::string format_seconds(Seconds seconds) {
  double value = seconds.count();
  for (const char* unit : {" s", " ms", " us"}) {
    if (value >= 1) return three_digits(value) + unit;
    value *= 1000;
  }
  return three_digits(value) + " ns";
}

void Suite::keep_only(std::string_view text) {
  std::erase_if(ratios,
                [&](const Ratio& ratio) { return ratio.key.find(text) == std::string::npos; });
  std::set<std::string> needed;
  for (const Ratio& ratio : ratios) {
    needed.insert(ratio.ours);
    needed.insert(ratio.theirs.begin(), ratio.theirs.end());
  }
  std::erase_if(benchmarks, [&](const Benchmark& each) {
    return !needed.contains(each.name) && !each.name.starts_with(std::string(text) + ':');
  });
}

Spread Spread::of(std::vector<double> values) {
  std::ranges::sort(values);
  return {.median = values.at(values.size() / 2), .least = values.front(), .most = values.back()};
}

Results run_suite(const Suite& suite, std::size_t rounds, const Progress& progress) {
  std::vector<Round> results_by_round(rounds);
  for (std::size_t number = 1; Round & round : results_by_round) {
    for (const Benchmark& benchmark : suite.benchmarks) {
      progress(fmt::format("round {} of {}: {}", number, rounds, benchmark.name));
      round[benchmark.name] = benchmark.run();
    }
    ++number;
  }
  Results results;
  for (const Benchmark& benchmark : suite.benchmarks) {
    results.times.emplace_back(benchmark.name, benchmark.item,
                               spread_over(results_by_round, [&](const Round& round) {
                                 return seconds_each(round.at(benchmark.name));
                               }));
  }
  for (const Ratio& ratio : suite.ratios) {
    results.scores.emplace_back(
        ratio.key,
        spread_over(results_by_round, [&](const Round& round) { return ratio_in(round, ratio); }),
        ratio.target);
  }
  return results;
}

void Results::print(std::ostream& out) const {
  const auto time = [](double seconds) { return format_seconds(Seconds(seconds)); };
  out << fmt::format("{:<42}{:>9}{:<11}  {}\n", "TIME", "MEDIAN", "", "SPREAD");
  for (const auto& [name, item, seconds] : times) {
    out << fmt::format("{:<42}{:>9} {:<10}  {} to {}\n", name, time(seconds.median), item,
                       time(seconds.least), time(seconds.most));
  }
  out << fmt::format("\n{:<26}{:>8}  {:<20}{}\n", "RATIO (higher is better)", "MEDIAN", "SPREAD",
                     "TARGET");
  for (const auto& [key, ratio, target] : scores) {
    out << fmt::format("{:<26}{:>8}  {:<20}{}{}\n", key, three_digits(ratio.median),
                       three_digits(ratio.least) + " to " + three_digits(ratio.most), target,
                       ratio.median < target ? ", missed" : "");
  }
  if (!notes.empty()) out << '\n';
  for (const std::string& note : notes) out << note << '\n';
}

nlohmann::ordered_json Results::json() const {
  nlohmann::ordered_json all;
  for (const auto& [key, ratio, target] : scores) {
    all["ratios"][key] = ratio.median;
    all["spreads"][key] = {{"least", ratio.least}, {"most", ratio.most}};
    all["targets"][key] = target;
  }
  for (const auto& [name, item, seconds] : times) {
    all["times"].push_back({{"name", name},
                            {"seconds", seconds.median},
                            {"least", seconds.least},
                            {"most", seconds.most}});
  }
  all["notes"] = notes;
  return all;
}

}  // namespace recount::bench
