#pragma once

// The interface through which a family of kinds plugs into the command. See docs/adding-a-kind.md.

#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/query/detail.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/diagnosis.hpp"
#include "engine/kinds/payload_plan.hpp"

namespace recount::kinds {

// Facts that the user gives on the command line because a capture cannot show them.
struct UserInputs {
  std::vector<std::string> payload_folders;  // from --payload
  std::vector<std::string> run_levels;       // from --level, each as "OPERATOR=LEVEL"

  [[nodiscard]] bool empty() const { return payload_folders.empty() && run_levels.empty(); }
};

// Everything that the command needs from one family of kinds. Each family's folder defines the
// function `recount::<folder>::family()`, which returns this struct. Only `adapters` is required.
struct Family {
  // How each kind's Kubernetes objects become events.
  std::vector<capture::KindAdapter> adapters;
  // The extra details that `status` shows for a single resource.
  std::vector<incident::Detailer> detailers;
  // The problems that `why` finds in a resource, and where it looks for their causes.
  std::vector<incident::Diagnoser> diagnosers;
  // The comparisons that `audit` makes between a reported status and the facts.
  std::vector<incident::Auditor> auditors;

  // Converts the user inputs that concern this family into observations, which are imported along
  // with the captures. Throws Error if an input is invalid.
  std::vector<capture::Observation> (*read_user_inputs)(const UserInputs& inputs) = nullptr;
  // Answers `recount plan`. Exactly one family sets this. Throws Error if the payload is invalid.
  PayloadPlan (*plan_payload)(const PlanQuestion& question, const Rules& rules) = nullptr;
};

// Returns the families that engine/kinds/CMakeLists.txt lists. CMake generates the definition.
[[nodiscard]] std::vector<Family> families();

}  // namespace recount::kinds
