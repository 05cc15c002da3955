#pragma once

// Counts durations in the buckets of a Prometheus histogram.

#include <array>
#include <atomic>
#include <cstdint>

#include <recount/metrics.hpp>
#include <recount/time.hpp>

namespace recount::core {

[[nodiscard]] inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// Any thread may call it, and no call blocks.
class Histogram {
 public:
  void observe(Duration duration);
  void add_to(MetricSet& metrics, const MetricSet::Family& family,
              const MetricSet::Labels& labels = {}) const;

 private:
  // In seconds. One more bucket takes the longer durations.
  static constexpr std::array upper_bounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                           0.01,   0.025,   0.05,   0.1,   0.25,   0.5,
                                           1.0,    2.5,     5.0,    10.0,  60.0};

  std::array<std::atomic<std::uint64_t>, upper_bounds.size() + 1> counts_{};
  std::atomic<Duration::rep> sum_ = 0;
};

}  // namespace recount::core
