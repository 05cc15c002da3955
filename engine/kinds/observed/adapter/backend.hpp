#pragma once

// Works out whether a Service has Pods to send requests to, and if not, why.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/incident/why/problem.hpp"

namespace recount::observed {

struct Backend {
  enum class State : std::uint8_t {
    serving,  // or it needs no Pods
    unknown,  // the capture shows neither its Pods nor its endpoints
    waiting,  // its workloads want Pods, and none is ready
    scaled_to_zero,
    misconfigured,  // its Pods are there, and it does not find them
    wrong_port,     // it finds its Pods, and they do not have its target port
    abandoned,      // it selects nothing, and nothing suggests that it should
  };

  State state{};
  std::string explanation;  // a sentence, unless the state is `serving` or `unknown`
  std::optional<Time> since;
  bool has_served = false;  // its endpoints have changed since it was created
  std::vector<incident::ResourceView> workloads;
  std::vector<incident::Suspect> suspects;
  std::vector<incident::Citation> evidence;
};

[[nodiscard]] Backend inspect_backend(const incident::ResourceView& service);

}  // namespace recount::observed
