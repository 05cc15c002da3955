#include "tests/simulation/model.hpp"

#include <fmt/ranges.h>

namespace recount::test {

std::string describe(const ModelState& state) {
  constexpr std::array phases{"idle", "starting", "running", "failed", "worn"};
  const auto text_of = [](std::optional<Time> time) { return time ? format_time(*time) : "none"; };
  std::string text = fmt::format(
      "release {}, entries {}, volumes {}, deadline {}, {} timers fired, cursor {}, {} at load {}",
      state.release, state.entries, state.volumes, text_of(state.deadline), state.timers_fired,
      number(state.cursor.value_or(Sequence::none)), state.fleet.is_busy ? "busy" : "calm",
      state.fleet.load);
  for (const auto& [name, worker] : state.fleet.workers) {
    text += fmt::format("\n  {}: {}, {} starts, work {}, {} shifts, deadline {}", name,
                        phases.at(static_cast<std::size_t>(worker.phase)), worker.starts,
                        worker.work, worker.shifts ? std::to_string(*worker.shifts) : "no",
                        text_of(worker.deadline));
  }
  for (const auto& [name, tenancy] : state.tenants)
    text += fmt::format("\n  {} is at step {}", name, static_cast<int>(tenancy));
  return text;
}

}  // namespace recount::test
