#include "engine/kinds/release/adapter/gate_state.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

// Returns the first manifest that keeps the pass from reaching `position`. It is either in an
// earlier stage, or earlier in the same lane.
std::optional<std::size_t> blocker_of(const Data& data, bool is_serial, std::size_t position) {
  std::optional<std::size_t> first;
  for (const Stage& stage : data.payload.plan(data.pass.mode, is_serial)) {
    const bool is_own_stage = position < stage.back().end;
    for (const Lane& lane : stage) {
      if (is_own_stage && (position < lane.first || position >= lane.end)) continue;
      for (std::size_t other = lane.first; other < std::min(lane.end, position); ++other) {
        const Fate fate = data.pass.fates[other];
        if (!first && (fate == Fate::failed || fate == Fate::blocked)) first = other;
      }
    }
    if (first || is_own_stage) break;
  }
  return first;
}

// A version mismatch has no timestamp. Date it by the time when the pass reached the lane or when
// the operator started Progressing, whichever is earlier.
std::optional<Time> blocking_since(const Data& data, const Fault& fault) {
  if (fault.since) return fault.since;
  std::set<Time> candidates;
  const auto clock = data.clocks.find(fault.task.name);
  if (clock != data.clocks.end() && clock->second.is_exact && clock->second.started)
    candidates.insert(*clock->second.started);
  const auto seen = data.operators.find(fault.task.name);
  if (seen != data.operators.end() && seen->second.has("Progressing", Truth::yes)) {
    const std::optional<Time> began = seen->second.condition("Progressing")->last_transition;
    if (began > data.history.front().started) candidates.insert(*began);
  }
  return candidates.empty() ? std::nullopt : std::optional(*candidates.begin());
}

}  // namespace

std::string level_of(const Manifest& manifest) {
  return place_of(manifest.file).value_or(Place()).level;
}

std::string describe_work(const Data& data) {
  if (data.history.empty()) return "the install or update";
  if (data.pass.mode == Mode::initializing) return "the install of " + data.target.version;
  return (data.pass.mode == Mode::updating ? "the update to " : "the reconciling of ") +
         data.target.version;
}

const Fault* gate_fault(const std::vector<Fault>& faults, const std::string& name) {
  const auto found = std::ranges::find_if(faults, [&](const Fault& fault) {
    return fault.task.kind == "clusteroperator" && fault.task.name == name;
  });
  return found != faults.end() ? &*found : nullptr;
}

std::string describe_blocker(const Data& data, bool is_serial, std::size_t position) {
  const std::optional<std::size_t> blocker = blocker_of(data, is_serial, position);
  if (!blocker) return "not reached";
  const Manifest& manifest = data.payload.manifests()[*blocker];
  if (!manifest.is_gate()) return fmt::format("behind manifest {}", *blocker + 1);
  const std::string level = level_of(manifest);
  return level.empty() || level == level_of(data.payload.manifests()[position])
             ? "behind " + manifest.object.name
             : "behind level " + level;
}

GateState gate_state(const Data& data, bool is_serial, std::size_t position) {
  const std::string& name = data.payload.manifests()[position].object.name;
  if (is_skipped(data, position))
    return {.state = "Skipped", .why = "unmanaged, or its capability is off"};
  if (data.pass.fates[position] == Fate::blocked) {
    const Fault* fault = gate_fault(data.pass.ahead, name);
    const bool has_dated_fault = fault != nullptr && fault->since;
    const bool would_pass = fault == nullptr && !is_missing_from_capture(data, name);
    return {"Waiting", has_dated_fault ? fault->since : std::nullopt,
            describe_blocker(data, is_serial, position) +
                (has_dated_fault ? "; " + fault->detail : "") + (would_pass ? "; would pass" : "")};
  }
  if (const Fault* fault = gate_fault(data.pass.faults, name))
    return {fault->blocks ? "Holding" : "Done", blocking_since(data, *fault), fault->detail};
  if (is_missing_from_capture(data, name))
    return {.state = "Unknown", .why = "the capture does not show it yet"};
  return {.state = "Done"};
}

}  // namespace recount::release
