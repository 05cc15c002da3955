#pragma once

#include <vector>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/query/detail.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::kinds {

// All that the tool needs of a family of kinds. Its folder defines `recount::<folder>::family()`.
struct Family {
  std::vector<capture::KindAdapter> adapters;
  std::vector<incident::Detailer> detailers;
  std::vector<incident::Diagnoser> diagnosers;
  std::vector<incident::Auditor> auditors;
  std::vector<incident::ShortName> short_names;
};

// Those that CMakeLists.txt lists.
[[nodiscard]] std::vector<Family> families();

}  // namespace recount::kinds
