#pragma once

// What a relation between two objects means.

#include <array>
#include <cstdint>

namespace recount::incident {

enum class Meaning : std::uint8_t {
  needs,    // the source cannot work without the target, as a Pod needs its ConfigMap
  runs_on,  // the target is a Pod's Node
  manages,  // the source's status sums up the target's, as an owner's does
  selects,  // the source sends traffic to the target or protects it, as a Service or a budget does
  scales,   // the source is the target's autoscaler
};
constexpr auto names(Meaning /*unused*/) {
  return std::array{"needs", "runsOn", "manages", "selects", "scales"};
}

}  // namespace recount::incident
