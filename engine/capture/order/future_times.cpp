#include "engine/capture/order/future_times.hpp"

#include <fmt/core.h>

#include "engine/capture/kube/newest_time.hpp"

namespace recount::capture {

// A day allows for a clock that is set to the wrong time zone.
FutureTimes::FutureTimes(Time now) : latest_(later_by(now, std::chrono::days(1))) {}

void FutureTimes::Examples::add(const Observation& observation, Time time) {
  if (count++ > 0) return;
  first = fmt::format("{}: {} holds the time {}", observation.where(), to_string(observation.name),
                      format_time(time));
}

std::optional<Time> FutureTimes::estimate(const Observation& observation, Json object,
                                          std::optional<Time> newest) {
  if (newest <= latest_) return newest;
  const std::optional<Time> plausible = newest_time(object, latest_);
  if (!plausible) return newest;
  partly_in_future_.add(observation, newest.value_or(latest_));
  return plausible;
}

void FutureTimes::count(const Observation& observation) {
  if (!observation.stamp.known()) return;
  ++dated_;
  if (observation.stamp.time <= latest_) return;
  wholly_in_future_.add(observation, observation.stamp.time);
}

Time FutureTimes::finish(ImportStats& stats) const {
  if (2 * wholly_in_future_.count > dated_) return Time::max();
  const std::uint64_t count = partly_in_future_.count + wholly_in_future_.count;
  if (count == 0) return latest_;
  stats.warn(
      fmt::format("{}, which is in the future, so it does not date the capture{}",
                  (partly_in_future_.count > 0 ? partly_in_future_ : wholly_in_future_).first,
                  count > 1 ? fmt::format(" ({} records have such times)", count) : ""));
  return latest_;
}

}  // namespace recount::capture
