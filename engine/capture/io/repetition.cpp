#include "engine/capture/io/repetition.hpp"

#include <algorithm>
#include <cstring>

namespace recount::capture {
namespace {

constexpr std::size_t max_period = 64U << 10U;
constexpr std::size_t sample_interval = 1U << 20U;

// The length of the shortest piece that the sample repeats, or 0 if there is none.
std::size_t period_of(std::string_view sample) {
  // The search for the period is slow beside this test, and a run of one byte can be long.
  if (sample.starts_with(sample.substr(1))) return 1;
  // Unlike `find`, memmem takes linear time on any text.
  const void* again = memmem(&sample[1], sample.size() - 1, sample.data(), max_period);
  if (again == nullptr) return 0;
  const auto period = static_cast<std::size_t>(static_cast<const char*>(again) - sample.data());
  return sample.starts_with(sample.substr(period)) ? period : 0;
}

}  // namespace

void RepetitionMeter::add(std::string_view text) {
  while (!text.empty()) {
    const std::size_t passed = std::min(bytes_until_sample_, text.size());
    bytes_until_sample_ -= passed;
    const std::string_view sampled = text.substr(passed, (2 * max_period) - sample_.size());
    sample_ += sampled;
    text.remove_prefix(passed + sampled.size());
    if (sample_.size() == 2 * max_period) measure_sample();
  }
}

void RepetitionMeter::measure_sample() {
  const std::size_t period = period_of(sample_);
  is_one_byte_ = period == 1 && sample_.front() != '\n';
  if (period == 0) {
    length_ = 0;
    sample_.clear();
    bytes_until_sample_ = sample_interval;
  } else {
    // The next sample overlaps this one, so that both must repeat the same piece.
    length_ += max_period;
    sample_.erase(0, max_period);
  }
}

}  // namespace recount::capture
