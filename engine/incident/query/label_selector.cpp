#include "engine/incident/query/label_selector.hpp"

#include <algorithm>

namespace recount::incident {

Labels read_labels(capture::Json labels) {
  Labels read;
  labels.each_member(
      [&](std::string_view key, capture::Json value) { read.emplace(key, value.scalar()); });
  return read;
}

bool LabelSelector::Requirement::is_met_by(const Labels& labels) const {
  const auto label = labels.find(key);
  const bool exists = label != labels.end();
  const bool is_in = exists && std::ranges::count(values, label->second) > 0;
  return (relation == "In" && is_in) || (relation == "NotIn" && !is_in) ||
         (relation == "Exists" && exists) || (relation == "DoesNotExist" && !exists);
}

bool LabelSelector::matches(const Labels& labels) const {
  return std::ranges::all_of(requirements,
                             [&](const Requirement& each) { return each.is_met_by(labels); });
}

LabelSelector read_label_selector(capture::Json selector) {
  LabelSelector read;
  if (!selector.is_object()) read.requirements.push_back({.relation = "In"});
  const auto require = [&](std::string_view key, capture::Json value) {
    read.requirements.push_back({std::string(key), "In", {value.scalar()}});
  };
  selector.each_member([&](std::string_view key, capture::Json value) {
    if (key == "matchLabels") {
      value.each_member(require);
    } else if (key != "matchExpressions") {
      require(key, value);
    }
  });
  for (const capture::Json expression : selector["matchExpressions"].items()) {
    read.requirements.push_back({expression["key"].scalar(), expression["operator"].scalar()});
    for (const capture::Json value : expression["values"].items())
      read.requirements.back().values.push_back(value.scalar());
  }
  return read;
}

bool selector_matches(capture::Json selector, capture::Json labels) {
  return read_label_selector(selector).matches(read_labels(labels));
}

}  // namespace recount::incident
