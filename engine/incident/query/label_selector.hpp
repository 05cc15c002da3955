#pragma once

// Kubernetes' label selectors.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

using Labels = std::map<std::string, std::string, std::less<>>;

[[nodiscard]] Labels read_labels(capture::Json labels);

struct LabelSelector {
  struct Requirement {
    std::string key;
    std::string relation;  // In, NotIn, Exists or DoesNotExist; any other is never met
    std::vector<std::string> values;

    [[nodiscard]] bool is_met_by(const Labels& labels) const;
  };

  // With no requirement, a selector matches everything.
  std::vector<Requirement> requirements;

  [[nodiscard]] bool matches(const Labels& labels) const;
};

// Reads a plain map, or `matchLabels` and `matchExpressions`. As in Kubernetes, an empty selector
// matches everything, and an absent one matches nothing.
[[nodiscard]] LabelSelector read_label_selector(capture::Json selector);

[[nodiscard]] bool selector_matches(capture::Json selector, capture::Json labels);

}  // namespace recount::incident
