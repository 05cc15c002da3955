#pragma once

// Runs benchmarks in rounds, each once a round, so that a machine that slows down slows them all.

#include <chrono>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace recount::bench {

using Seconds = std::chrono::duration<double>;
using Progress = std::function<void(std::string_view)>;

[[nodiscard]] Seconds time_of(const std::function<void()>& work);
// Picks a unit from ns to s.
[[nodiscard]] std::string format_seconds(Seconds seconds);

// One timed run of a benchmark.
struct Trial {
  Seconds elapsed{};
  std::size_t items = 1;
};

struct Benchmark {
  std::string name;
  std::string item;  // what a trial counts, such as "an event"
  std::function<Trial()> run;
};

// How many times faster `ours` is than the fastest of `theirs`, for each item.
struct Ratio {
  std::string key;
  std::string ours;
  std::vector<std::string> theirs;
  double target = 0;
  bool against_whole_trial = false;  // compare one item of ours with a whole trial of theirs
};

struct Suite {
  std::vector<Benchmark> benchmarks;
  std::vector<Ratio> ratios;

  // Keeps only the ratios whose key contains the text, the benchmarks that they need, and the
  // benchmarks whose name starts with the text and a colon.
  void keep_only(std::string_view text);
};

struct Spread {
  double median = 0;
  double least = 0;
  double most = 0;

  [[nodiscard]] static Spread of(std::vector<double> values);
};

struct Results {
  struct Time {
    std::string name;
    std::string item;
    Spread seconds;
  };
  struct Score {
    std::string key;
    Spread ratio;  // over the rounds
    double target = 0;
  };

  std::vector<Time> times;
  std::vector<Score> scores;
  std::vector<std::string> notes;

  void print(std::ostream& out) const;
  [[nodiscard]] nlohmann::ordered_json json() const;
};

[[nodiscard]] Results run_suite(const Suite& suite, std::size_t rounds, const Progress& progress);

}  // namespace recount::bench
