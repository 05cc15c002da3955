#include "engine/core/model/histogram.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace recount::core {

void Histogram::observe(Duration duration) {
  const auto bucket = static_cast<std::size_t>(
      std::ranges::lower_bound(upper_bounds, in_seconds(duration)) - upper_bounds.begin());
  counts_.at(bucket).fetch_add(1, std::memory_order_relaxed);
  sum_.fetch_add(duration.count(), std::memory_order_relaxed);
}

void Histogram::add_to(MetricSet& metrics, const MetricSet::Family& family,
                       const MetricSet::Labels& labels) const {
  double count = 0;
  for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
    count += static_cast<double>(counts_.at(bucket).load(std::memory_order_relaxed));
    MetricSet::Labels with_bound = labels;
    with_bound.emplace_back(
        "le", bucket < upper_bounds.size() ? fmt::format("{}", upper_bounds.at(bucket)) : "+Inf");
    metrics.add_sample(family, std::move(with_bound), count, "_bucket");
  }
  metrics.add_sample(family, labels, in_seconds(Duration(sum_.load(std::memory_order_relaxed))),
                     "_sum");
  metrics.add_sample(family, labels, count, "_count");
}

}  // namespace recount::core
