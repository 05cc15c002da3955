#pragma once

// Keeps a timestamp that lies in the future from dating a capture.

#include <cstdint>
#include <optional>
#include <string>

#include "engine/capture/kube/import_stats.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// A capture cannot hold a time that is later than its import, so such a time comes from a wrong
// clock or is a placeholder. If most objects have only such times, though, the wrong clock is
// probably this machine's, and the times are believed.
class FutureTimes {
 public:
  explicit FutureTimes(Time now);

  // The newest timestamp of the object that is not in the future. If all its timestamps are in the
  // future, it is the newest of those. `newest` is the object's `newest_time`.
  [[nodiscard]] std::optional<Time> estimate(const Observation& observation, Json object,
                                             std::optional<Time> newest);
  // Call this for every observation, once it has its stamp.
  void count(const Observation& observation);
  // Call this once, at the end. Warns of the ignored times, and returns the latest time to believe.
  [[nodiscard]] Time finish(ImportStats& stats) const;

 private:
  struct Examples {
    std::uint64_t count = 0;
    std::string first;

    void add(const Observation& observation, Time time);
  };

  Time latest_;
  std::uint64_t dated_ = 0;
  Examples partly_in_future_;
  Examples wholly_in_future_;
};

}  // namespace recount::capture
