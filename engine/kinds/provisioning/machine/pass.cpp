#include "engine/kinds/provisioning/machine/pass.hpp"

#include <algorithm>

#include "engine/kinds/provisioning/machine/policies.hpp"

namespace recount::provisioning {
namespace {

using Data = Request::Data;
using enum Stage;

// In 2024 the hardware managers in these namespaces were stubs, and the controller did not wait for
// them.
bool has_stub_hardware(const Data& data) {
  const std::string& space = data.hardware.name.space;
  return data.edition == Edition::of_2024 && data.standing.find(hardware) != nullptr &&
         (space == "hwmgr" || space == "dell-hwmgr");
}

// Runs the stage that matches the allocated nodes to the hosts, and returns whether it succeeded.
bool match_nodes(Data& data, Tracker& tracker, const std::optional<std::string>& unmatched) {
  if (data.seen) {
    if (data.standing.reason(node_config) == "NotApplied")
      tracker.set_phase(Phase::failed, data.standing.find(node_config)->message);
    return data.standing.find(node_config) == nullptr || data.standing.is_true(node_config);
  }
  if (data.edition != Edition::of_2026) return !unmatched;
  if (!unmatched) {
    tracker.set(node_config, Truth::yes, "Completed", "The nodes were matched to the hosts");
    return true;
  }
  const bool is_installed = data.standing.is_true(installation);
  tracker.set(node_config, Truth::no, is_installed ? "InProgress" : "NotApplied", *unmatched);
  tracker.set_phase(is_installed ? Phase::progressing : Phase::failed, *unmatched);
  return false;
}

bool is_complete(const Data& data) {
  const Standing& standing = data.standing;
  const auto is_unmet = [&](Stage stage) {
    return standing.find(stage) != nullptr && !standing.is_true(stage);
  };
  return standing.is_true(installation) && standing.is_true(configuration) &&
         !is_unmet(hardware_config) && !is_unmet(upgrade) &&
         !(are_policies_known(data) && summarize_policies(data).is_awaited());
}

}  // namespace

void record_preparation(Data& data, const Request::Prepared& prepared, const Context& context) {
  Tracker tracker(data, context.now());
  data.is_accepted = !prepared.failure;
  data.may_install = false;
  for (const Stage stage : {validation, rendering, resources, hardware_rendering}) {
    if (prepared.failure && prepared.failure->stage == stage) {
      tracker.set(stage, Truth::no, "Failed", prepared.failure->error);
      return tracker.set_phase(Phase::failed, prepared.failure->error);
    }
    tracker.set(stage, Truth::yes, "Completed");
  }
  data.has_hardware = true;
}

void finish_pass(Data& data, Tracker& tracker, const std::optional<std::string>& unmatched_nodes) {
  Standing& standing = data.standing;
  tracker.follow_hardware();
  // A template may need no hardware. A captured request then has no HardwareProvisioned condition.
  bool is_hardware_ready =
      standing.is_true(hardware) || (data.seen && standing.find(hardware) == nullptr);
  if (data.is_accepted) {
    is_hardware_ready = is_hardware_ready && match_nodes(data, tracker, unmatched_nodes) &&
                        tracker.follow_hardware_config();
    data.may_install = is_hardware_ready || has_stub_hardware(data);
    data.has_cluster |= data.may_install && !data.seen;
  }

  // All stages are tracked, but the phase describes the first stage that blocks the request. So if
  // the hardware is not ready, restore the phase that the later stages overwrite.
  const auto hardware_phase = std::pair(standing.phase, standing.details);
  tracker.follow_cluster();
  if (!is_hardware_ready) return tracker.set_phase(hardware_phase.first, hardware_phase.second);
  if (!data.is_accepted || !is_complete(data)) return;
  tracker.set_phase(Phase::fulfilled, "");
  if (data.edition == Edition::of_2026) standing.fulfilled_nodes = data.spec.nodes;
}

std::vector<Order> orders(const Data& data) {
  using enum Order;
  if (!data.deleting) {
    if (!data.is_accepted) return {};
    return data.may_install ? std::vector{apply_hardware, apply_instance}
                            : std::vector{apply_hardware};
  }
  std::vector<Order> all;
  if (data.hardware.now) all.push_back(delete_hardware);
  if (data.instance.now) all.push_back(delete_instance);
  // The 2026 rules wait for each child to be gone before they delete the next one.
  if (data.edition == Edition::of_2026 && !all.empty()) return {all.front()};
  all.insert(all.end(), {delete_namespace, release});
  return all;
}

bool needs_rendering(const Data& data) {
  return data.edition != Edition::of_2026 || !data.standing.is_true(rendering) ||
         !data.instance.now || data.standing.is_true(installation);
}

}  // namespace recount::provisioning
