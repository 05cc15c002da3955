#include "engine/kinds/release/adapter/payload_planner.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

#include "engine/kinds/release/adapter/payload_folder.hpp"
#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

using kinds::PayloadPlan;

PayloadPlan::Manifest planned_manifest(const Payload& payload, std::size_t position) {
  const Manifest& manifest = payload.manifests()[position];
  return {.index = position + 1,
          .file = manifest.file,
          .object = manifest.object,
          .is_gate = manifest.is_gate()};
}

std::vector<PayloadPlan::Unlabelled> find_unlabelled(const Payload& payload, Mode mode,
                                                     bool is_serial) {
  const std::set<std::string> writable = bootstrap_namespaces(payload);
  std::vector<PayloadPlan::Unlabelled> unlabelled;
  for (std::size_t position = 0; position < payload.manifests().size(); ++position) {
    const std::string& space = payload.manifests()[position].object.space;
    if (space.empty() || writable.contains(space)) continue;
    unlabelled.push_back({.manifest = planned_manifest(payload, position),
                          .description = to_string(task_at(payload, position)),
                          .blocked = count_blocked_behind(payload, mode, is_serial, position)});
  }
  return unlabelled;
}

PayloadPlan::Lane planned_lane(const Payload& payload, const Lane& lane, bool is_serial,
                               const std::vector<PayloadPlan::Unlabelled>& unlabelled) {
  // A lane is named after its first file, unless it is the single lane of a serial plan.
  const std::string& file = payload.manifests()[lane.first].file;
  const Place place =
      is_serial ? Place{.component = "all"} : place_of(file).value_or(Place{.component = file});
  PayloadPlan::Lane planned{.level = place.level, .component = place.component};
  for (std::size_t position = lane.first; position < lane.end; ++position) {
    const auto& manifest = planned.manifests.emplace_back(planned_manifest(payload, position));
    if (manifest.is_gate) planned.awaited_operators.push_back(manifest.object.name);
  }
  planned.has_unlabelled = std::ranges::any_of(unlabelled, [&](const auto& entry) {
    return entry.manifest.index > lane.first && entry.manifest.index <= lane.end;
  });
  return planned;
}

}  // namespace

kinds::PayloadPlan plan_payload(const kinds::PlanQuestion& question, const Rules& rules) {
  const Mode mode = question.is_install ? Mode::initializing : Mode::updating;
  const bool is_serial = rules.has_chosen(serial.name);
  const PayloadFolder folder = read_payload_folder(question.folder);
  capture::JsonParser parser;
  const capture::Json json = parser.parse(folder.json);
  const Payload payload = payload_from_json(json);

  PayloadPlan plan{.version = json["version"].scalar(),
                   .is_install = question.is_install,
                   .manifest_count = payload.manifests().size(),
                   .left_out = folder.left_out};
  if (rules.has_chosen(namespace_gate.name))
    plan.unlabelled = find_unlabelled(payload, mode, is_serial);
  for (const Stage& stage : payload.plan(mode, is_serial)) {
    PayloadPlan::Stage& lanes = plan.stages.emplace_back();
    for (const Lane& lane : stage)
      lanes.push_back(planned_lane(payload, lane, is_serial, plan.unlabelled));
  }
  return plan;
}

}  // namespace recount::release
