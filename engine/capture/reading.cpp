#include "engine/capture/reading.hpp"

#include <algorithm>

namespace recount::capture {

const Reading& Readings::of(const Name& name) const {
  const auto found = std::ranges::find_if(particular_, [&](const Reading& reading) {
    return reading.kind == name.kind && reading.group == name.group;
  });
  return found != particular_.end() ? *found : fallback_;
}

const Reading* Readings::of(const Name& name, const Definition* machine) const {
  if (const Reading& reading = of(name); reading.machine == machine) return &reading;
  return machine == fallback_.machine ? &fallback_ : nullptr;
}

std::string Readings::usual_group(std::string_view kind) const {
  const auto found = std::ranges::find(particular_, kind, &Reading::kind);
  return found != particular_.end() ? std::string(found->group) : "";
}

Rules Readings::rules() const {
  Rules rules;
  for (const Reading& reading : particular_) rules.add(*reading.machine);
  return rules.add(*fallback_.machine);
}

}  // namespace recount::capture
