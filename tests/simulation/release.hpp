#pragma once

// The releases of the simulated host. Each has a Worker machine and a Fleet machine, and differs
// from the release before it in one way. The machines in builds/workers.hpp and the model in
// fleet_model.hpp both follow this description.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace recount::test {

struct Release {
  std::uint32_t revision = 1;
  std::int64_t work_per_unit = 1;  // The status does not show the work.
  std::chrono::seconds start_timeout{630};
  bool wears_out = false;          // A `Then` row leads from Running to the added state Worn.
  bool counts_shifts = false;      // The data has a second version, with one more field.
  std::int64_t starting_load = 0;  // What a starting worker adds to the load of its fleet.
  bool takes_boosts = true;        // Otherwise the event Boosted is retired.
  bool has_lease = false;          // A timer stops a running worker, and Failed is renamed GaveUp.
};

// In a journal of format 1 with no snapshot, a new field is filled in by replay, not by `upgrade`.
// The shifts follow from the starts, so that both give the same.
inline constexpr std::int64_t shifts_per_start = 3;
inline constexpr std::int64_t work_per_boost = 10;
inline constexpr std::int64_t work_until_worn = 20;
inline constexpr std::int64_t running_load = 2;
// A fleet becomes busy at the higher load, and calm again only at the lower one.
inline constexpr std::int64_t busy_load = 5;
inline constexpr std::int64_t calm_load = 2;
inline constexpr std::chrono::seconds lease{1230};

inline constexpr std::array releases = [] {
  std::array<Release, 10> all;
  std::size_t last = 0;
  const auto with_same_revision = [&]() -> Release& {
    ++last;
    return all.at(last) = all.at(last - 1);
  };
  const auto next = [&]() -> Release& {
    Release& release = with_same_revision();
    ++release.revision;
    return release;
  };
  next().work_per_unit = 3;
  next().start_timeout = std::chrono::seconds(210);
  next().wears_out = true;
  next().counts_shifts = true;
  next().starting_load = 1;
  next().takes_boosts = false;
  next().has_lease = true;
  with_same_revision().work_per_unit = 2;
  with_same_revision().starting_load = 2;
  return all;
}();

}  // namespace recount::test
