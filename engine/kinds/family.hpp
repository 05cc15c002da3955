#pragma once

#include <vector>

#include "engine/capture/reading.hpp"
#include "engine/incident/detail.hpp"

namespace recount::kinds {

// All that the tool needs of a family of kinds.
struct Family {
  std::vector<capture::Reading> readings;
  std::vector<incident::Detailer> detailers;
};

}  // namespace recount::kinds
