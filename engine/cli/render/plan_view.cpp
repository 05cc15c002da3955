#include "engine/cli/render/plan_view.hpp"

#include <utility>

#include <fmt/format.h>

#include "engine/cli/render/diagram.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

using kinds::PayloadPlan;

// Returns "7" or "7 to 12".
std::string format_index_range(const PayloadPlan::Lane& lane) {
  const std::size_t first = lane.manifests.front().index;
  const std::size_t last = lane.manifests.back().index;
  return first == last ? std::to_string(first) : fmt::format("{} to {}", first, last);
}

JsonValue json_of_manifest(const PayloadPlan::Manifest& manifest) {
  return {{"index", manifest.index},
          {"file", manifest.file},
          {"group", manifest.object.group},
          {"kind", manifest.object.kind},
          {"namespace", manifest.object.space},
          {"name", manifest.object.name},
          {"gate", manifest.is_gate}};
}

}  // namespace

void print_plan_table(const Console& console, const PayloadPlan& plan) {
  std::size_t lanes = 0;
  for (const PayloadPlan::Stage& stage : plan.stages) lanes += stage.size();
  console.out << escape_for_terminal(fmt::format(
                     "{} {}: {} in {} and {}.", plan.is_install ? "An install of" : "An upgrade to",
                     plan.version.empty() ? "this release" : plan.version,
                     format_count(plan.manifest_count, "manifest"),
                     format_count(plan.stages.size(), "stage"), format_count(lanes, "lane")))
              << "\nThe lanes of a stage run side by side, once the stage before has finished.\n";
  if (plan.left_out > 0)
    console.out << "Left out, as meant for other sorts of cluster: " << format_number(plan.left_out)
                << ".\n";
  console.out << '\n';
  Table table(console, {"STAGE", "LEVEL", "LANE", "MANIFESTS", "WAITS FOR"});
  for (std::size_t number = 0; const PayloadPlan::Stage& stage : plan.stages) {
    std::string label = std::to_string(++number);
    for (const PayloadPlan::Lane& lane : stage) {
      table.add({std::exchange(label, ""), lane.level, lane.component, format_index_range(lane),
                 fmt::format("{}", fmt::join(lane.awaited_operators, ", "))});
    }
  }
  table.flush();
}

// The lanes of each stage meet in a point node. Without that node, the graph would need an edge
// from every lane to every lane of the next stage.
void print_plan_dot(std::ostream& out, const PayloadPlan& plan) {
  out << "digraph plan {\n  rankdir=LR;\n  node [shape=box];\n  stage0 [shape=point];\n";
  for (std::size_t number = 0; const PayloadPlan::Stage& stage : plan.stages) {
    out << fmt::format("  stage{} [shape=point];\n", ++number);
    for (const PayloadPlan::Lane& lane : stage) {
      std::vector<std::string> lines{lane.level + ' ' + lane.component, format_index_range(lane)};
      for (const std::string& name : lane.awaited_operators) lines.push_back("waits for " + name);
      out << fmt::format("  lane{0} [label={1}{2}];\n  stage{3} -> lane{0} -> stage{4};\n",
                         lane.manifests.front().index, dot_label(lines),
                         lane.has_unlabelled ? ", color=red" : "", number - 1, number);
    }
  }
  out << "}\n";
}

JsonValue json_of(const PayloadPlan& plan) {
  JsonValue stages = JsonValue::array();
  for (const PayloadPlan::Stage& stage : plan.stages) {
    JsonValue lanes = JsonValue::array();
    for (const PayloadPlan::Lane& lane : stage) {
      JsonValue manifests = JsonValue::array();
      for (const PayloadPlan::Manifest& manifest : lane.manifests)
        manifests.push_back(json_of_manifest(manifest));
      lanes.push_back({{"level", lane.level},
                       {"component", lane.component},
                       {"manifests", std::move(manifests)}});
    }
    stages.push_back({{"lanes", std::move(lanes)}});
  }
  JsonValue unlabelled = JsonValue::array();
  for (const PayloadPlan::Unlabelled& entry : plan.unlabelled) {
    unlabelled.push_back(json_of_manifest(entry.manifest));
    unlabelled.back()["waiting"] = entry.blocked;
  }
  return {{"version", plan.version},          {"mode", plan.is_install ? "install" : "upgrade"},
          {"manifests", plan.manifest_count}, {"leftOut", plan.left_out},
          {"stages", std::move(stages)},      {"unlabelled", std::move(unlabelled)}};
}

std::vector<std::string> plan_warnings(const PayloadPlan& plan) {
  std::vector<std::string> warnings;
  warnings.reserve(plan.unlabelled.size());
  for (const PayloadPlan::Unlabelled& entry : plan.unlabelled) {
    warnings.push_back(fmt::format(
        "{}: {} is forbidden until openshift-apiserver is up, since its namespace lacks the label "
        "openshift.io/run-level; {} would wait behind it",
        entry.manifest.file, entry.description, format_count(entry.blocked, "manifest")));
  }
  return warnings;
}

}  // namespace recount::cli
