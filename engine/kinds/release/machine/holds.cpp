#include "engine/kinds/release/machine/holds.hpp"

#include <algorithm>
#include <vector>

#include "engine/kinds/release/machine/failed_manifests.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

std::vector<Fault> blocking_faults(const Data& data) {
  if (data.pass.mode == Mode::reconciling) return {};
  std::vector<Fault> faults = known_faults(data);
  std::erase_if(faults, [](const Fault& fault) { return !fault.blocks; });
  if (!data.hearsay || !data.hearsay->hidden_failure) return faults;
  const Condition* failing = find_condition(data.hearsay->report.conditions, "Failing");
  faults.push_back({.reason = data.hearsay->hidden_failure->reason,
                    .message = data.hearsay->hidden_failure->message,
                    .since = failing != nullptr ? failing->last_transition : std::nullopt});
  return faults;
}

// A dump may show the end of a period long after it happened, so prefer the time that the objects
// give.
Time end_of_period(const Data& data, const detail::Hold& hold, Time start, Time now) {
  std::optional<Time> end;
  const auto consider = [&](const Condition* condition) {
    if (condition != nullptr && condition->last_transition > start)
      end = std::max(end, condition->last_transition);
  };
  if (hold.task.kind == "clusteroperator" && data.operators.contains(hold.task.name)) {
    for (const char* type : {"Available", "Degraded", "Progressing"})
      consider(data.operators.at(hold.task.name).condition(type));
  } else if (data.hearsay) {
    const Condition* failing = find_condition(data.hearsay->report.conditions, "Failing");
    if (failing != nullptr && failing->status == Truth::no) consider(failing);
  }
  const Time completed = data.history.empty() ? now : data.history.front().ended.value_or(now);
  return std::max(start, std::min({end.value_or(now), completed, now}));
}

}  // namespace

void track_holds(Data& data, std::optional<Time> now) {
  if (!now) return;
  const Time update_start =
      data.history.empty() ? Time::min() : data.history.front().started.value_or(Time::min());
  std::erase_if(data.holds, [&](const detail::Hold& hold) { return hold.began < update_start; });

  const std::vector<Fault> faults = blocking_faults(data);
  for (detail::Hold& hold : data.holds) {
    const auto is_held = [&](const Fault& fault) {
      return is_same_manifest(fault.task, hold.task);
    };
    if (!hold.open_since || std::ranges::any_of(faults, is_held)) continue;
    hold.ended = end_of_period(data, hold, *hold.open_since, *now);
    hold.length += hold.ended - *hold.open_since;
    hold.open_since.reset();
  }
  for (const Fault& fault : faults) {
    // An operator may have been unwell long before the pass reached its gate.
    const Time start =
        std::max(update_start, fault.is_of_gate() ? *now : fault.since.value_or(*now));
    auto hold = std::ranges::find_if(data.holds, [&](const detail::Hold& known) {
      return is_same_manifest(known.task, fault.task);
    });
    if (hold == data.holds.end())
      hold = data.holds.insert(hold, {.task = fault.task, .began = start, .ended = start});
    hold->objection = {fault.reason, fault.message};
    if (!hold->open_since) hold->open_since = std::max(start, hold->ended);
  }
}

}  // namespace recount::release
