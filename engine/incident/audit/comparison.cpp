#include "engine/incident/audit/comparison.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"

namespace recount::incident {

Discrepancy::Value condition_value(const Condition* condition) {
  if (condition == nullptr) return {};
  return std::string(name_of(condition->status));
}

void Comparison::compare(std::string field, bool agrees,
                         const std::function<Discrepancy()>& describe) {
  if (agrees) {
    matching_fields.push_back(std::move(field));
  } else {
    discrepancies.emplace_back(std::move(field), describe());
  }
}

bool Comparison::check_children_captured(std::string_view kind) {
  const Name child = make_name(kind, resource_.name().space, "");
  const capture::Inventory& inventory = resource_.cluster().archive().inventory();
  const bool has_all = (resource_.origin() == Origin::born &&
                        inventory.has_change_stream(child.group, child.kind)) ||
                       inventory.is_fully_listed(child.group, child.kind, child.space);
  add_dependency(child);
  if (!has_all && !inventory.has_objects(child.group, child.kind, child.space)) {
    skip_reason = fmt::format("the capture has no {}s to count", child.kind);
  } else if (!has_all && !is_declared_complete_) {
    skip_reason = fmt::format("the capture may lack some {}s; if it has them all, add --complete",
                              child.kind);
  } else if (std::ranges::any_of(resource_.children(), &ResourceView::may_be_stale) ||
             resource_.cluster().archive().has_unseen_creation(child,
                                                               resource_.cluster().last_record())) {
    skip_reason = fmt::format("the capture has lost track of some {}s", child.kind);
  } else {
    return true;
  }
  return false;
}

bool Comparison::check_report_is_current(std::optional<Generation> generation) {
  const std::optional<Generation> described = resource_.reported().generation;
  if (!generation || described == generation) return true;
  skip_reason = described && described < generation
                    ? "their status describes an older generation"
                    : "their status does not say that it describes the current generation";
  return false;
}

void Comparison::check_bounds(std::initializer_list<std::string_view> parts,
                              std::string_view exempt) {
  const Status& reported = resource_.reported();
  const std::optional<std::int64_t> replicas = reported.count("replicas");
  for (const Count& count : reported.counts) {
    if (count.name == exempt) continue;
    const bool is_part = replicas && std::ranges::count(parts, count.name) > 0;
    compare(count.name + " (bounds)", count.value >= 0 && (!is_part || count.value <= replicas),
            [&]() -> Discrepancy {
              if (count.value < 0) return {count.value, 0, "No count can be less than 0."};
              return {count.value, *replicas,
                      fmt::format("It cannot be more than the {} replicas of the same report.",
                                  *replicas)};
            });
  }
}

void Comparison::check_available_are_ready() {
  const std::int64_t ready = resource_.reported().count("readyReplicas").value_or(0);
  const std::int64_t available = resource_.reported().count("availableReplicas").value_or(0);
  compare("availableReplicas (ready)", available <= ready, [&]() -> Discrepancy {
    return {available, ready,
            fmt::format("It cannot be more than the {} readyReplicas of the same report.", ready)};
  });
}

void Comparison::check_unique_conditions() {
  const RawObject raw = resource_.raw_object();
  std::map<std::string, std::int64_t> counts;
  for (const capture::Json entry : raw["status"]["conditions"].items())
    ++counts[entry["type"].scalar()];
  for (const auto& entry : counts) {
    compare(entry.first + " (entries)", entry.second == 1, [&]() -> Discrepancy {
      return {entry.second, 1, "The report has more than one condition of this type."};
    });
  }
}

}  // namespace recount::incident
